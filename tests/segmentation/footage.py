"""Small footage with known masks, and how to score masks against them."""

import numpy as np

GREY = np.full((21, 31, 3), 100, np.uint8)


def bars(count=5):
    """Frames of grey, in each of which a bar of 4 by 6 pixels lies one row lower."""
    frames = np.repeat(GREY[None], count, axis=0)
    for number, frame in enumerate(frames):
        frame[number % 17 : number % 17 + 4, 3:9] = 220
    return frames


def similarity(masks, scene):
    found, exact = np.stack(list(masks)), np.stack([scene.mask(n) for n in range(len(scene))])
    return (found & exact).sum() / (found | exact).sum()
