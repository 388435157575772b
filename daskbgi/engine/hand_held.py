"""Aligning a hand-held camera's samples exactly: on the previews, and then at full size."""

from dataclasses import replace

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.engine.bands import Band, bands_of, previews_of
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.session import Session, task
from daskbgi.scene import register
from daskbgi.scene.cells import spread
from daskbgi.scene.registration import perspective
from daskbgi.scene.registration.perspective import Offsets
from daskbgi.scene.registration.warping import enlarged, farthest
from daskbgi.scene.strays import gather, has_strays

# Pixels by which stills have to move for perspective to show, at about a fifth of the movement.
MOVED = 3.0
# The same for video, which is softer, and whose many samples make a mere sway not worth the time.
SWUNG = 32.0
# The side of a patch at full size, in pixels, and the rows of patches that are compared.
PATCH = 48
STRIPS = 10


def aligned(session: Session, view: Surveyed) -> Surveyed:
    """Return the view with perspective in its warps, if the camera moved enough for that."""
    view = _gathered(session, view)
    samples, scene, layout = view.samples, view.scene, view.samples.layout
    if scene.warps is None:
        return view
    moved = farthest(scene.warps, layout.preview_shape).max() * layout.factor
    if moved < (SWUNG if samples.clip.footage.rate else MOVED):
        return view
    references = perspective.references_of(scene, layout.preview_shape)
    previews = previews_of(samples)
    main = references[scene.states == 0][0]
    warps = perspective.from_photo(scene.warps, main, layout.preview_shape)
    rough = task(perspective.refine_on_previews, previews, warps=warps, references=references)
    (warps,) = session.fetch("survey", [rough])
    patch = min(PATCH, layout.band_rows)
    if layout.factor > 1 and patch >= perspective.PATCH:
        tops: dict[int, list[int]] = {}
        for top in spread(layout.rows - patch + 1, STRIPS).tolist():
            number, row = divmod(top, layout.band_rows)
            tops.setdefault(number, []).append(min(row, layout.band_rows - patch))
        bands = bands_of(samples, warps)
        offsets = [
            task(_offsets, bands[number], tops=own, patch=patch, references=references)
            for number, own in tops.items()
        ]
        steps = task(_corrections, offsets, shape=(layout.rows, layout.columns))
        warps = warps @ enlarged(session.fetch("survey", [steps])[0], 1 / layout.factor)
    scene = replace(scene, warps=warps)
    (registered,) = session.hold("survey", [task(register, previews, scene=scene)])
    return replace(view, scene=scene, previews=registered)


def _gathered(session: Session, view: Surveyed) -> Surveyed:
    """Survey a handful of photos again, if some were turned too far for the first survey."""
    samples = view.samples
    if samples.clip.footage.rate or not has_strays(view.scene):
        return view
    facts = {"scene": view.scene, "times": samples.clip.times, "factor": samples.layout.factor}
    (scene,) = session.fetch("survey", [task(gather, previews_of(samples), **facts)])
    return replace(view, scene=scene)


def _offsets(band: Band, tops: list[int], patch: int, references: Array) -> Offsets:
    strips = band.strips(tops, patch)
    rows = patch * np.arange(len(tops))
    wanted = {n: perspective.patches_of(strips[n], rows, patch) for n in np.unique(references)}
    shifts = [
        perspective.locate(perspective.patches_of(strip, rows, patch), wanted[reference])
        for strip, reference in zip(strips, references, strict=True)
    ]
    first = band.layout.rows_of(band.number).start
    centres = perspective.centres_of(np.add(tops, first), band.layout.columns, patch)
    return Offsets(centres, np.array(shifts))


def _corrections(offsets: list[Offsets], shape: tuple[int, int]) -> Array:
    centres = np.concatenate([one.centres for one in offsets])
    shifts = np.concatenate([one.shifts for one in offsets], axis=1)
    return np.array([perspective.correction(centres, own, shape) for own in shifts])
