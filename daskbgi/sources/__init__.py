"""Footage: ``locate`` lists it, ``Source.open`` probes it, ``Recording.plan`` samples it."""

from daskbgi.sources.files import Segment
from daskbgi.sources.recording import Job, Problem, Recording
from daskbgi.sources.source import Source, locate
from daskbgi.sources.stills import read_image, read_levels

__all__ = [
    "Job",
    "Problem",
    "Recording",
    "Segment",
    "Source",
    "locate",
    "read_image",
    "read_levels",
]
