"""Tell one view from another."""

import numpy as np

from daskbgi.frames import Array


def same_view(image_a: Array, image_b: Array) -> bool | None:
    """Tell whether two backgrounds show the same view; None if one is too featureless."""
    if image_a.shape != image_b.shape:
        return False
    a, b = (np.abs(np.diff(image.mean(axis=2), axis=1)).ravel() for image in (image_a, image_b))
    if not a.size or min(a.std(), b.std()) < 0.5:
        return None
    return bool(np.corrcoef(a, b)[0, 1] > 0.4)
