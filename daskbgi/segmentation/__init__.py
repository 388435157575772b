"""Foreground masks: what in each frame is not the empty scene."""

from daskbgi.segmentation.api import Masks, foreground

__all__ = ["Masks", "foreground"]
