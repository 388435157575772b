"""The result folder: dated results, and each camera's latest pictures."""
