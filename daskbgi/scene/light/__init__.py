"""The light on each sample: its state, and the change from one light to another."""
