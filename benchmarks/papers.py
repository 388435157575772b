"""Repeat the experiments of the two papers, and print the tables of the methods' docs.

FOLDER holds cases, as for `python -m benchmarks`. No figure here is a timing.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import mean

import click
import numpy as np

import daskbgi
from benchmarks import cases
from benchmarks.tables import markdown
from daskbgi import synthetic
from daskbgi.core.frames import Array

T1_VALUES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# Each changes the defaults, mostly by taking back one departure from a paper.
VARIANTS: dict[str, list[dict[str, object]]] = {
    "multipath": [
        {},
        {"rejection": False},
        {"outline": 0},
        {"support": 0},
        {"threshold_min": 0, "threshold_max": 255},
        {"members": 128},
    ],
    "mrf": [
        {},
        {"grey": False},
        {"icm": 0},
        {"edges": 0},
        {"noise": 0},
        {"t2_min": 0.01, "t2_max": 255},
    ],
}
# Scenes without a clean frame.
MASKED = ("walkers", "crowd-fast", "crowd-slow", "walkers-parked", "noise")
# The training frames' variance is inflated by the foreground, so they get their best threshold.
THRESHOLDS = (0.5, 0.75, 1, 1.5, 2, 3)
SEEDS = (10, 11, 12)
SIZE = (180, 240)

_folder = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    pass


def _quality(folder: Path, method: str, params: dict[str, object]) -> list[str]:
    scores = [
        daskbgi.evaluate(
            daskbgi.estimate(case.input, method=method, params=params, states=False), *case.truths
        )
        for case in cases.find(folder)
    ]
    return [f"{mean(s['age'] for s in scores):.2f}", f"{mean(s['peps'] for s in scores):.2%}"]


@main.command()
@_folder
def t1(folder: Path) -> None:
    """Sweep the correlation threshold of mrf."""
    lines = [[value, *_quality(folder, "mrf", {"t1": value})] for value in T1_VALUES]
    click.echo(markdown("T1", ["T1", "Mean AGE", "Mean pEPs"], lines))


def _standing() -> Iterator[tuple[Array, Array]]:
    """Yield the frames and truth of scenes in which an object stands for most of 450 frames."""
    for name, seed in product(("parked-start", "parked-end", "parked-flat"), range(10, 14)):
        scene = synthetic.scene(name, seed, SIZE, frames=450)
        yield scene.array(), scene.truth


@main.command()
@_folder
def variants(folder: Path) -> None:
    """Measure what each departure from a paper is worth."""
    standing = list(_standing())
    header = ["Parameters", "Mean AGE", "Mean pEPs", "Parked, mean pEPs"]
    for method, settings in VARIANTS.items():
        lines = []
        for params in settings:
            parked = mean(
                daskbgi.evaluate(daskbgi.estimate(frames, method=method, params=params), truth)[
                    "peps"
                ]
                for frames, truth in standing
            )
            name = ", ".join(f"`{key}={value}`".lower() for key, value in params.items())
            lines.append([name or "defaults", *_quality(folder, method, params), f"{parked:.2%}"])
        click.echo(markdown(method, header, lines))


def _similarities(scene: synthetic.GeneratedScene, methods: tuple[str, ...]) -> list[float]:
    """Return tp / (tp + fp + fn) from the frames' moments, the same at best, and each method."""
    frames = scene.array()
    exact = np.stack([scene.mask(index) for index in range(len(scene))])

    def similarity(**options: object) -> float:
        found = np.stack(list(daskbgi.foreground(frames, model="gaussian", **options)))
        return float((found & exact).sum() / (found | exact).sum())

    moments = {
        "background": frames.mean(axis=0).round().astype(np.uint8),
        "variance": frames.var(axis=0, dtype=np.float32),
    }
    best = max(similarity(**moments, threshold=threshold) for threshold in THRESHOLDS)
    return [similarity(**moments), best, *(similarity(method=method) for method in methods)]


@main.command()
def segmentation() -> None:
    """Compare segmentation that starts from a background with one that starts from the mean."""
    methods = ("mrf", "multipath", "auto")
    scores = {
        name: np.mean(
            [_similarities(synthetic.scene(name, s, SIZE), methods) for s in SEEDS], axis=0
        )
        for name in MASKED
    }
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    lines = [[name, *(f"{score:.3f}" for score in row)] for name, row in scores.items()]
    click.echo(
        markdown(
            "Similarity", ["Scene", "Training frames", "At their best threshold", *methods], lines
        )
    )


if __name__ == "__main__":
    main()
