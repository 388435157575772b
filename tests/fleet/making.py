"""Scenes, recordings and stored results for the fleet's tests."""

import hashlib
import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from daskbgi import Result, synthetic
from daskbgi.fleet.publish import records
from daskbgi.io.places import Place
from daskbgi.sources.recorders.search import File

SIZE = (120, 160)
VAN = np.s_[62:100, 24:76]
DAY = "2026-05-17"


@cache
def view(seed=1):
    return synthetic.scene("walkers", seed, SIZE, frames=2).truth


def with_van(image, colour=(235, 235, 235), place=VAN):
    image = image.copy()
    image[place] = colour
    image[place][6:16, 6:22] = (40, 50, 60)
    return image


def lit(image, gain=1.0, gamma=1.0, tint=(1, 1, 1), slope=0.0):
    across = 1 + slope * np.linspace(-1, 1, image.shape[1])[:, None]
    return (255 * (image / 255) ** gamma * gain * tint * across).clip(0, 255).astype(np.uint8)


def encoded(pictures, rate=5):
    with tempfile.TemporaryDirectory() as folder:
        synthetic.write_video(f"{folder}/clip.mp4", pictures, rate, gop=1)
        return Path(folder, "clip.mp4").read_bytes()


@cache
def clip(seed=1, frames=5):
    return encoded([view(seed)] * frames)


def error(path_or_image, truth):
    """The share of pixels that are visibly wrong."""
    image = path_or_image
    if isinstance(image, Path):
        image = np.asarray(Image.open(image))
    return (np.abs(image.astype(int) - truth).mean(axis=2) > 20).mean()


class Site:
    """A pipeline file, its recordings and its output, in one folder."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "pipeline.toml"
        self.root, self.output = folder / "recordings", folder / "backgrounds"
        self.configure()

    def configure(self, top="", tables="", *, root="recordings", output="backgrounds"):
        self.file.write_text(
            f'output = "{output}"\ntimezone = "Europe/Madrid"\n{top}\n'
            f'[[source]]\nroot = "{root}"\nlayout = "{{camera}}/%Y-%m-%d/%H%M%S.mp4"\n{tables}\n'
        )

    def record(self, camera, day=DAY, time="120000", data=None):
        path = self.root / camera / str(day) / f"{time}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(clip() if data is None else data)
        return path

    def result(self, camera, day=DAY):
        return whole(self.output / camera / str(day))


def states(summary):
    return {(day.camera, day.date): day.state for day in summary.days if day.state != "empty"}


def whole(day):
    """Return a day's record, after checking that the folder holds just what it describes."""
    record = json.loads((day / "result.json").read_text())
    found = {
        path.relative_to(day).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in day.rglob("*")
        if path.is_file() and path.name != "result.json" and path.suffix != ".upload"
    }
    assert found == {name: file["sha256"] for name, file in record["files"].items()}
    return record


def packed(
    image, date=DAY, *, confidence=1.0, size=1000, generation=0, states=1, coverage=1.0, **lights
):
    """Return the files of a result that shows ``image``, as if made from ``size`` bytes.

    ``label`` names its light, ``samples`` counts those of each state, and ``night`` is the
    picture of a second state.
    """
    rows, columns, _ = image.shape
    sure = np.broadcast_to(np.float32(confidence), (rows, columns))
    pictures = [(lights.get("label", "day"), image)] * states
    pictures += [("night", lights["night"])] if "night" in lights else []
    variance, spans = np.ones(image.shape, np.float32), [(0, 80_000)]
    info = {
        "version": "0",
        "input": {"rows": rows, "columns": columns, "frames": 9, "seconds": 1, "begins": None},
        "read": dict.fromkeys(("expected", "samples", "used", "rounds"), 9)
        | {"coverage": coverage, "skipped": []},
        "settings": {"params": {}},
        "states": [
            {"samples": lights.get("samples", 9), "spans": spans, "label": label}
            for label, _ in pictures
        ],
        "confidence": {"mean": float(sure.mean())},
        "warnings": [],
        "timings": {},
    }
    each = [Result(picture, sure, variance, spans) for _, picture in pictures]
    result = Result(image, sure, variance, spans, each, info)
    head = {"camera": "door", "date": date, "generation": generation, "settings": {"digest": ""}}
    head["window"] = [f"{date}T00:00:00", f"{date}T23:59:59"]
    return records.pack(result, head, [File("a.mp4", size, None, True, 0)], Place("/recordings"))
