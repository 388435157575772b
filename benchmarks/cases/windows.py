"""Short and lopsided clips cut from real cases, which keep the truths of their source."""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter

from benchmarks.cases import Case, new_case
from daskbgi import metrics, synthetic
from daskbgi.core.frames import Array, Frame
from daskbgi.core.sampling import spread
from daskbgi.sources import locate, read_image

# Frames of the source to cut from, and frames in a very short clip.
_FRAMES, _FEW = 240, 8
# Random parts from which a drawn cut is chosen.
_DRAWS = 8
# A cut is fair only if it shows all but this share of the truth at some time.
# A drawn cut is judged by whether it comes out clean, so it has to show more.
_UNSEEN, _DRAWN_UNSEEN = 0.003, 0.0003
# Levels: a patch shows the truth if it is this near. Single pixels would often match by chance.
_NEAR, _PATCH = 25, 5


def make(folder: Path, case: Case, seed: int | None = None) -> None:
    """Write up to three cuts of one case, each the hardest for a median among the fair ones.

    ``few`` has 8 frames spread over a half or more, ``part`` is a third or a half, and ``lopsided``
    plays a twentieth back and forth for three quarters of its time. With a ``seed``, there is one
    cut, ``drawn``, from among parts of random length, place and stride.
    """
    recording = locate(case.input).open()
    jobs = recording.plan(spread(recording.footage, _FRAMES))
    frames = [one.rgb() for job in jobs for one in job.read(*job.args) if isinstance(one, Frame)]
    if len(frames) < 5 * _FEW:
        return
    truths = [read_image(path) for path in case.truths]
    wrong = np.stack([_wrong(frame, truths) for frame in frames])
    cuts = _cuts(len(frames)) if seed is None else {"drawn": _drawn(len(frames), seed, case.name)}
    unseen = _UNSEEN if seed is None else _DRAWN_UNSEEN
    for name, options in cuts.items():
        if fair := [cut for cut in options if wrong[cut].all(axis=0).mean() <= unseen]:
            hardest = max(fair, key=lambda cut: (wrong[cut].mean(axis=0) > 0.5).mean())
            with new_case(target := folder / f"{case.name}-{name}", truths):
                synthetic.write_video(target / "input.mp4", (frames[i] for i in hardest), crf=14)


def _wrong(frame: Array, truths: list[Array]) -> Array:
    """Mark where a frame differs in colour from its nearest truth, at every other pixel."""
    image, truth = metrics.nearest_pair(frame[::2, ::2], *(one[::2, ::2] for one in truths))
    return uniform_filter(np.abs(image.astype(np.float32) - truth).max(axis=-1), _PATCH) > _NEAR


def _drawn(count: int, seed: int, name: str) -> list[Array]:
    rng = np.random.default_rng([seed, *name.encode()])
    lengths = (count * rng.uniform(0.25, 0.8, _DRAWS)).astype(int)
    parts = [np.arange(length) + rng.integers(count - length) for length in lengths]
    return [part[:: rng.integers(1, len(part) // _FEW // 2 + 2)] for part in parts]


def _cuts(count: int) -> dict[str, list[Array]]:
    def parts(*shares: float) -> list[Array]:
        lengths = [int(share * count) for share in shares]
        return [np.arange(n) + int(at) for n in lengths for at in np.linspace(0, count - n, 5)]

    def lingering(start: int) -> Array:
        forth, rest = np.arange(start, start + count // 20), np.arange(0, count, 3)
        loop = np.resize(np.concatenate([forth, forth[::-1]]), 3 * len(rest))
        return np.concatenate([rest[rest < start], loop, rest[rest >= start]])

    return {
        "few": [part[np.linspace(0, len(part) - 1, _FEW).astype(int)] for part in parts(0.5, 1)],
        "part": parts(1 / 3, 0.5),
        "lopsided": [lingering(int(at * count)) for at in (0, 0.2, 0.4, 0.6, 0.8, 0.94)],
    }
