"""Samples in zarr: short-lived parts in scratch space, and the lasting archive of ``ingest``."""
