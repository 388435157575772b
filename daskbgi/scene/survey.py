"""Sort the samples of a recording by view and by light."""

import numpy as np

from daskbgi.frames import Array
from daskbgi.scene.scene import Scene


def survey(previews: Array, times: Array) -> Scene:
    """Find the shake, the dominant view and the lighting states."""
    return Scene(np.zeros(len(previews), int))
