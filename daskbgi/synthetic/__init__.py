"""Generated scenes whose empty background and foreground masks are known exactly.

>>> from daskbgi import synthetic
>>> street = synthetic.scene("walkers-parked", seed=1)
>>> street.frame(0).shape, street.truth.shape, street.mask(0).shape
((240, 320, 3), (240, 320, 3), (240, 320))

A scene is iterable, so ``synthetic.write_video("street.mp4", street)`` makes a clip of it.
"""

from daskbgi.synthetic.catalogue import NAMES, scene
from daskbgi.synthetic.days import DAYS, GeneratedDay, day
from daskbgi.synthetic.rendering import GeneratedScene
from daskbgi.synthetic.video import write_video

__all__ = ["DAYS", "NAMES", "GeneratedDay", "GeneratedScene", "day", "scene", "write_video"]
