"""A camera's folder, filled with days whose pictures the tests choose."""

import json
from datetime import date, timedelta

import numpy as np
from PIL import Image
from scipy import ndimage

from daskbgi.fleet.publish import upkeep
from daskbgi.history.tracking import Rules
from daskbgi.io.places import Place
from tests.fleet.making import SIZE, VAN, lit, packed, view, with_van

EMPTY, OTHER_VIEW = view(1), view(2)
PARKED = with_van(EMPTY)
CLOUD = {"gain": 0.75, "gamma": 1.15, "tint": (1.08, 1, 0.9), "slope": 0.15}
DARK = lit(EMPTY, 0.05)
COVERED = np.random.default_rng(0).normal(110, 0.6, EMPTY.shape).astype(np.uint8)
STATIC = np.random.default_rng(0).normal(110, 25, EMPTY.shape).astype(np.uint8)
HALF_COVERED = np.concatenate([COVERED[:, :80], EMPTY[:, 80:]], axis=1)
BLURRED = ndimage.gaussian_filter(EMPTY, (2, 2, 0))
FOG = (0.2 * EMPTY + 170).astype(np.uint8)
NIGHT = lit(EMPTY, 0.5, 1.6, (1.2, 1, 0.6), 0.5)
INFRARED = EMPTY.max(axis=2, keepdims=True).repeat(3, axis=2)
UNDECIDED = np.ones(SIZE, np.float32)
UNDECIDED[VAN] = 0.2


def day(number):
    return str(date(2026, 5, 1) + timedelta(days=number))


class Days:
    def __init__(self, folder):
        self.folder, self.count, self.new = folder, 0, set()

    def store(self, number, image, **facts):
        for name, data in packed(image, day(number), **facts).items():
            (self.folder / day(number) / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / day(number) / name).write_bytes(data)
        self.new.add(day(number))

    def add(self, *images, accept_after=3, ignore=None, usual_since="", **facts):
        """Store further days, bring the folder up to date, and return ``latest.png``."""
        for image in images:
            self.store(self.count, image, **facts)
            self.count += 1
        rules, new, self.new = Rules(accept_after, ignore), self.new, set()
        self.standing = upkeep.refresh(Place(str(self.folder)), rules, new, usual_since)
        self.notes = json.loads((self.folder / "latest.json").read_text())
        return self.picture("latest.png")

    def picture(self, name):
        return np.asarray(Image.open(self.folder / name))

    @property
    def verdicts(self):
        return [page.conclusion.verdict for page in self.standing.pages]

    @property
    def verdict(self):
        return self.verdicts[-1].status

    @property
    def events(self):
        return json.loads((self.folder / "changes.json").read_text())["changes"]
