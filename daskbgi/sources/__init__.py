"""Footage: ``locate`` lists it, ``Source.open`` probes it, ``Recording.plan`` samples it."""

from daskbgi.sources.images import read_image
from daskbgi.sources.listing import Segment
from daskbgi.sources.recording import Job, Problem, Recording
from daskbgi.sources.source import Source, locate

__all__ = ["Job", "Problem", "Recording", "Segment", "Source", "locate", "read_image"]
