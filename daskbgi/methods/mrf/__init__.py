"""Reddy, Sanderson and Lovell's method: block representatives, labelled in a Markov random field.

V. Reddy, C. Sanderson and B. C. Lovell, "A Low-Complexity Algorithm for Static Background
Estimation from Cluttered Image Sequences in Surveillance Contexts", arXiv:1303.2465.

The code uses the paper's words. A node is a location, a representative is a candidate, and a slot
is a representative's number at its node. A clique is a square or a pair of neighbouring nodes.
"""

from dataclasses import replace

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.sampling import ASSUMED_RATE, Footage, Request
from daskbgi.methods import bursts
from daskbgi.methods.candidates import Candidates, assemble
from daskbgi.methods.contract import Clip, Method, Picture
from daskbgi.methods.mrf.field import Field
from daskbgi.methods.mrf.params import MrfParams
from daskbgi.methods.mrf.representatives import (
    automatic_t2,
    collect,
    quiet_level,
    successive_differences,
)

# The noise is taken to be at least this many levels, since a codec that repeats blocks hides it.
LEAST_NOISE = 1.0


def want(footage: Footage, samples: int | None, params: MrfParams) -> Request:
    """Ask for every frame of a short clip, and bursts of a long one."""
    return bursts.request(footage, samples, params.burst)


def calibrate(histograms: list[Array], clip: Clip, params: MrfParams) -> MrfParams:
    """Fill in T2 and the noise level, where they are not given."""
    histogram = np.sum(histograms, axis=0)
    noise = max(2 * quiet_level(histogram), LEAST_NOISE)
    t2 = automatic_t2(histogram) if histogram.any() else params.t2_max
    t2 = min(max(t2, params.t2_min), max(params.t2_max, noise))
    return replace(
        params,
        t2=t2 if params.t2 is None else params.t2,
        noise=noise if params.noise is None else params.noise,
    )


def weight_cap(clip: Clip, params: MrfParams) -> float:
    """Return how many samples stand for ``params.cap`` seconds of the footage."""
    samples = len(clip.times)
    cap = params.cap * (clip.footage.rate or ASSUMED_RATE)
    scaled = cap * samples / max(clip.footage.frames, samples)
    # What two bursts saw must still outweigh a passer-by that one burst caught.
    return max(scaled, min(cap, 2 * params.burst))


def reconstruct(tiles: list[Candidates], clip: Clip, params: MrfParams) -> Picture:
    """Label every node from the seeds outwards, and refine that by iterated conditional modes."""
    candidates = Candidates.stack(tiles)
    field = Field(candidates, weight_cap(clip, params), params)
    field.fill()
    field.icm(params.icm)
    return assemble(candidates, field.labels(), field.merits, clip)


METHOD = Method(MrfParams, want, collect, reconstruct, successive_differences, calibrate)
