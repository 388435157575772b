"""The Dask graphs, and the small driver that computes them round by round."""
