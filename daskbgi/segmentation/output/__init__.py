"""Where masks go: their formats, the journal of a run, and putting the result in place."""
