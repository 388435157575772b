"""Fit the networks with which ``auto`` judges pixels, and write their weights into the package.

They see generated scenes alone. The fit is seeded, and takes about fifteen minutes on one core.
"""

from pathlib import Path

import click
import numpy as np
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from benchmarks.fitting.scenes import scene
from daskbgi.core.filters import gap, median
from daskbgi.core.frames import Array
from daskbgi.core.sampling import Footage
from daskbgi.methods.auto import METHOD
from daskbgi.methods.auto.pixels.clues import clues
from daskbgi.methods.auto.pixels.contest import Contest, Witnesses
from daskbgi.methods.auto.pixels.verdicts import WEIGHTS
from daskbgi.methods.auto.reconstruction import first_look
from daskbgi.methods.contract import Clip, PreviewTile

PIXELS = 450  # from each scene: with more, the network learns the scenes by heart
NETWORKS = 3
LAYERS = (64, 32)
RATES = np.geomspace(4e-3, 1.5e-4, 8)  # one for each pass over the examples


def examples(seed: int) -> tuple[Array, Array]:
    """Return clues (pixels, clues) from one scene, and whether sample and picture were right."""
    samples, empty = scene(seed)
    count, _, rows, columns = samples.shape
    trust, times = np.ones(count, np.float32), np.arange(count, dtype=float)
    clip = Clip(Footage(rows, columns, count, count, 1), rows, columns, times, times, times < 0)
    _, found = METHOD.analyse(PreviewTile(clip, samples, slice(0, rows), trust, 1), METHOD.params())
    # The first look is rarely wrong about what is parked, so a median sometimes stands in for it.
    first = first_look(samples, trust, found, None if seed % 5 else median(samples))
    contest = Contest(Witnesses(samples), first.picture)
    chosen = np.flatnonzero(contest.differs)
    pixel, apart = chosen % (rows * columns), contest.apart.take(chosen)
    typical = median(empty)
    own = np.minimum(gap(samples, empty, axis=1), gap(samples, typical, axis=1) + np.int16(3))
    rival = gap(np.concatenate([empty, typical[None]]), first.picture, axis=1).min(axis=0)
    right = np.c_[own.take(chosen), rival.take(pixel)] <= np.clip(0.4 * apart, 9, 22)[:, None]
    # What can be mended counts most, and so does what can be seen, where it would be asked about.
    odds = np.where(right[:, 1], 1, np.where(right[:, 0], 6, 3)) * np.minimum(apart / 30, 1) ** 2
    odds *= np.where(first.confidence.take(pixel) < 0.8, 1, 0.4)
    size = int(min(odds.sum() / 8, PIXELS))
    rng = np.random.default_rng(seed)
    some = rng.choice(len(chosen), size, p=odds / odds.sum()) if size else chosen[:0]
    return clues(contest, chosen[some]).T, right[some]


def fitted(inputs: Array, answers: Array, seed: int) -> MLPClassifier:
    network = MLPClassifier(LAYERS, batch_size=1024, alpha=0.1, random_state=seed)
    network.set_params(max_iter=1, learning_rate_init=RATES[0])
    for rate in RATES:
        network.partial_fit(inputs, answers, classes=[0, 1])
        # scikit-learn has no public way to lower Adam's rate.
        network._optimizer.learning_rate_init = rate
    return network


@click.command(help=__doc__)
@click.option("--scenes", default=5000, show_default=True, help="A tenth of them are held out.")
@click.option("-o", "--output", type=click.Path(path_type=Path), default=str(WEIGHTS))
def main(scenes: int, output: Path) -> None:
    every = [examples(seed) for seed in range(scenes)]
    (inputs, answers), (unseen, truth) = (
        map(np.concatenate, zip(*part, strict=True))
        for part in (every[scenes // 10 :], every[: scenes // 10])
    )
    middle, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    inputs, unseen, members = (inputs - middle) / spread, (unseen - middle) / spread, []
    for seed in range(NETWORKS):
        network = fitted(inputs, answers, seed)
        pairs = zip(truth.T, network.predict_proba(unseen).T, strict=True)
        losses = ", ".join(f"{log_loss(*pair):.3f}" for pair in pairs)
        click.echo(f"{len(inputs):,} examples; log loss on unseen scenes: {losses}")
        layers = [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]
        layers[0][:-1] /= spread[:, None]
        layers[0][-1] -= middle @ layers[0][:-1]
        members.append(layers)
    np.savez(output, *(np.array(layer, np.float32) for layer in zip(*members, strict=True)))


if __name__ == "__main__":
    main()
