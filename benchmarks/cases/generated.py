"""Every kind of generated scene, on a painted street and on a photograph."""

from collections.abc import Iterable
from pathlib import Path

import skimage.data

from benchmarks.cases import new_case
from daskbgi import synthetic
from daskbgi.core.frames import Array

# Defaults are tuned on the first, and figures are reported on the second.
SEEDS = {"tuning": (0, 1), "reporting": (100, 101)}

_PHOTOGRAPHS = ("astronaut", "coffee", "chelsea", "rocket", "stereo_motorcycle", "camera", "brick")


def photograph(number: int) -> Array:
    """Return one of the photographs that come with scikit-image."""
    picture = getattr(skimage.data, _PHOTOGRAPHS[number % len(_PHOTOGRAPHS)])()
    return picture[0] if isinstance(picture, tuple) else picture


def make(folder: Path, seeds: Iterable[int], names: Iterable[str] = synthetic.NAMES) -> None:
    """Write a case for each name and seed. Odd seeds get a photograph."""
    for seed in seeds:
        for number, name in enumerate(names):
            background = photograph(number + seed // 2) if seed % 2 else None
            scene = synthetic.scene(name, seed, background=background)
            with new_case(case := folder / f"{name}-{seed}", scene.truths):
                synthetic.write_video(case / "input.mp4", scene)
