"""Recognise pictures that a decoder finished by guessing."""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import spread
from daskbgi.scene.registration.plain_ground import lacks_scenery

PARTS = 4  # across the picture, of which all but one have to lose their detail
ROWS = 4  # in a band: about a row of macroblocks, in a small picture
LOST = 0.2  # share of the usual change from row to row that a guessed band stays under
PLAIN = 1.5  # levels of usual change from row to row under which a band has nothing to lose
FLAT = 0.6  # levels of change from row to row that compression alone leaves
BLACK = 25  # level under which the bottom of a picture may just be unlit
USUAL = 32  # samples from which the usual change is taken


def damaged(previews: Array) -> Array:
    """Mark the samples (samples, 3, rows, columns) whose lower part has been smeared or left grey.

    After lost data a decoder repeats the last good row, or fills in grey. Either way all rows from
    there down are the same across the whole picture, which hardly anything before a lens achieves.
    """
    count, _, rows, columns = previews.shape
    green = previews[:, 1, (rows - 1) % ROWS :, : columns // PARTS * PARTS]
    steps = np.maximum(green[:, 1:], green[:, :-1]) - np.minimum(green[:, 1:], green[:, :-1])
    steps = steps.reshape(count, -1, ROWS, PARTS, columns // PARTS).sum(axis=2, dtype=np.uint16)
    # Detail grows with the light, so it is taken against each sample's own upper part as well.
    change = steps.mean(axis=3, dtype=np.float32) / ROWS
    usual = np.median(change[spread(count, USUAL)], axis=0)
    kept = change / np.maximum(usual, PLAIN)
    intact = np.quantile(kept.mean(axis=2), 0.95, axis=1)[:, None, None]
    flat = change < np.clip(LOST * usual, FLAT, PLAIN)
    lost = flat & (usual > PLAIN) & (kept < LOST * intact)
    lost &= (green[:, -1].mean(axis=1) > BLACK)[:, None, None]
    guessed = np.logical_and.accumulate(flat.all(axis=2)[:, ::-1], axis=1)[:, ::-1]
    found = (lost & guessed[..., None]).any(axis=1).sum(axis=1) >= PARTS - 1
    # On a plain ground, the detail goes when the animals do.
    return found & (0 < 2 * found.sum() < count and not lacks_scenery(previews))
