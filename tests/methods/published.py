"""Small inputs for the tests of the two published methods."""

import numpy as np

from daskbgi import methods
from daskbgi.core.sampling import Footage
from daskbgi.methods.candidates import Candidates
from daskbgi.methods.contract import Clip, Tile


def clip_of(samples, rows=16, columns=16, *, follows=None, frames=None, rate=25.0):
    follows = np.arange(samples) > 0 if follows is None else np.array(follows, bool)
    footage = Footage(rows, columns, frames or samples, (frames or samples) / 25, rate)
    times = np.arange(samples) / 25
    return Clip(footage, rows, columns, times, np.linspace(0, 1, samples), follows)


def tiles_of(frames, height=None, follows=None):
    """Cut RGB frames (samples, rows, columns, 3) into bands that yield seven samples at a time."""
    planar = np.moveaxis(np.asarray(frames, np.uint8), -1, 1)
    samples, _, rows, columns = planar.shape
    clip, height = clip_of(samples, rows, columns, follows=follows), height or rows

    def chunks(top):
        return lambda: (planar[at : at + 7, :, top : top + height] for at in range(0, samples, 7))

    return [Tile(clip, top, chunks(top)) for top in range(0, rows, height)]


def run(name, frames, height=None, follows=None, **params):
    """Drive a method as the pipeline does, and return its Picture."""
    method, tiles = methods.load(name), tiles_of(frames, height, follows)
    params, clip = method.params(**params), tiles[0].clip
    params = method.calibrate([method.measure(tile, params) for tile in tiles], clip, params)
    return method.reconstruct([method.analyse(tile, params) for tile in tiles], clip, params)


def flat_candidates(grid, side=4):
    """Make flat grey candidates from rows of locations, each a dictionary {level: weight}."""
    slots = max(len(location) for row in grid for location in row)
    weights = np.array([[[*at.values()] + [0] * (slots - len(at)) for at in row] for row in grid])
    levels = np.array([level for row in grid for location in row for level in location], np.uint8)
    means = np.tile(levels[:, None, None, None], (1, 3, side, side))
    labels = np.zeros((weights.sum(axis=-1).max(), *weights.shape[:2]), np.int16)
    return Candidates(weights, means, np.zeros(means.shape, np.float16), labels)


def texture(seed, rows=16, columns=16):
    return np.random.default_rng(seed).integers(40, 216, (rows, columns, 3), np.uint8)


def noisy(frames, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, np.shape(frames))
    return (frames + noise).round().clip(0, 255).astype(np.uint8)
