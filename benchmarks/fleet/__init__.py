"""Measurements of ``daskbgi run``."""
