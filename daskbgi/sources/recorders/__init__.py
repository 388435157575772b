"""Recorders' folders: what a path says about its camera and its time, and finding a day's files."""
