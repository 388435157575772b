"""Where the camera pointed in each sample, and aligning the samples to one view."""
