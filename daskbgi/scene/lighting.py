"""Map samples onto one light."""

import numpy as np

from daskbgi.frames import Array
from daskbgi.scene.scene import Scene


def relight(previews: Array, scene: Scene, state: int) -> tuple[Array, Array]:
    """Map every sample onto the light of ``state``, and say how far each can be trusted."""
    return previews, (scene.states == state).astype(np.float32)
