"""Twelve small clips set inside one 1080p view, as distant things are in a real camera's."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.cases import Case, new_case
from daskbgi import synthetic
from daskbgi.core.frames import Array, Frame
from daskbgi.core.sampling import EVERY_FRAME
from daskbgi.sources import locate, read_image
from daskbgi.synthetic.painting import street

FRAMES, SMALL, LARGE = 96, (120, 160), (1080, 1920)
BOXES = [
    np.s_[top : top + SMALL[0], left : left + SMALL[1]]
    for top in (124, 482, 838)
    for left in (164, 642, 1118, 1596)
]


def make(folder: Path, cases: list[Case]) -> None:
    """Write the case ``inside``, and in ``alone`` the same clips each on its own."""
    view = street(np.random.default_rng(0), LARGE)
    clips = [clip for case in cases if (clip := _shrunk(case))][: len(BOXES)]

    def large(smalls: list[Array]) -> Array:
        picture = view.copy()
        for box, small in zip(BOXES, smalls, strict=False):
            picture[box] = small
        return picture

    for name, frames, truth in clips:
        with new_case(case := folder / "alone" / name, [truth]):
            synthetic.write_video(case / "input.mp4", frames, crf=14)
    with new_case(case := folder / "inside", [large([truth for *_, truth in clips])]):
        whole = (large([frames[n] for _, frames, _ in clips]) for n in range(FRAMES))
        synthetic.write_video(case / "input.mp4", whole, crf=14)


def _shrunk(case: Case) -> tuple[str, list[Array], Array] | None:
    def small(picture: Array) -> Array:
        return np.asarray(Image.fromarray(picture).resize(SMALL[::-1], Image.Resampling.BOX))

    jobs = locate(case.input).open().plan(EVERY_FRAME)
    items = (item for job in jobs for item in job.read(*job.args))
    frames = [small(item.rgb()) for item in items if isinstance(item, Frame)]
    if len(frames) < FRAMES:
        return None
    some = np.linspace(0, len(frames) - 1, FRAMES).astype(int)
    return case.name, [frames[n] for n in some], small(read_image(case.truths[0]))
