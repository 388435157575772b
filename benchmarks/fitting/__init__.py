"""Fit the small network with which ``auto`` judges pixels, on generated scenes alone."""
