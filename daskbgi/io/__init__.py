"""Local paths and URLs: reading, atomic writing and temporary data."""
