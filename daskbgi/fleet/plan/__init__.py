"""What a run is asked for: the pipeline file, and the cameras that it selects."""
