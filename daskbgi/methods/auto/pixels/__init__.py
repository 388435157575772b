"""The second look: wherever the picture is in doubt, choose a sample for each pixel."""
