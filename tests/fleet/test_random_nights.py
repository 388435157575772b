"""A small fleet goes through random nights, and is checked against the manual's rules."""

import random
import shutil
from dataclasses import dataclass, field

import numpy as np
import pytest
from PIL import Image

import daskbgi
from tests.fleet.making import error, view, with_van
from tests.history.scenes import COVERED, day

pytestmark = [pytest.mark.usefixtures("cluster"), pytest.mark.slow]

DAYS, FILES, ACCEPT_AFTER = 12, 4, 3
STATUSES = {"dark": "dark", "covered": "covered", "half": "poor", "infrared": "poor"}
# One camera has every fault but stays put, and the other is turned now and then.
KINDS = {
    "door": ["empty", "van", "van", "van", "none", *STATUSES],
    "yard": ["empty", "empty", "van", "van", "none", "dark", "infrared"],
}


def scene(kind, aim):
    empty = view(aim)
    return {
        "empty": empty,
        "van": with_van(empty),
        "dark": empty // 20,
        "covered": COVERED,
        "half": np.concatenate([COVERED[:, :80], empty[:, 80:]], axis=1),
        "infrared": empty.max(axis=2, keepdims=True).repeat(3, axis=2),
    }[kind]


@dataclass
class Model:
    """One camera: what it saw, the files that hold that, and what runs have made of them."""

    saw: list  # (kind, aim) of each day
    files: dict = field(default_factory=dict)  # day: whether each file can be read
    stored: dict = field(default_factory=dict)  # day: the files of the result in its folder
    made: dict = field(default_factory=dict)  # day: coverage, which a deleted folder leaves known
    empty: set = field(default_factory=set)
    failed: set = field(default_factory=set)

    def run(self, number):
        files, stored = self.files.get(number), self.stored.get(number)
        self.failed.discard(number)
        if not files:
            self.empty.add(number)
        elif stored and sum(files) <= sum(stored):
            pass
        elif not any(files):
            self.failed.add(number)
        else:
            self.stored[number], self.made[number] = list(files), np.mean(files)

    def history(self):
        """Return each day's status and its first day, and the day and scene of latest.png."""
        rows, shown, aim, moved, vans, streak, last = {}, None, self.saw[0][1], -99, 0, 0, None
        for number in sorted(self.made):
            kind, its_aim = self.saw[number]
            streak, last = (streak + 1, last) if last and last[0] == kind else (1, (kind, number))
            if kind in STATUSES:
                rows[number] = STATUSES[kind], last[1]
                if kind == "infrared" and streak >= 3:
                    shown = number, kind, its_aim
                continue
            anew = not shown or its_aim != aim or shown[1] == "infrared"
            aim, moved = its_aim, number if its_aim != aim else moved
            vans = 0 if kind == "empty" else ACCEPT_AFTER if anew else vans + 1
            shown = number, "van" if vans >= ACCEPT_AFTER else "empty", aim
            rows[number] = ("moved", moved) if number < moved + 7 else ("ok", None)
        rows |= dict.fromkeys(self.empty - set(rows), ("silent", None))
        return dict(sorted((rows | dict.fromkeys(self.failed, ("failed", None))).items())), shown


class Fleet:
    def __init__(self, site, seed):
        self.site, self.random, self.cameras = site, random.Random(seed), {}
        site.configure('method = "median"\nretries = 0')
        site.file.write_text(site.file.read_text().replace(".mp4", ".bmp"))
        for name, kinds in KINDS.items():
            saw = [("empty", 1)]
            while len(saw) < DAYS:
                turned = name == "yard" and self.random.random() < 0.3
                aim = 3 - saw[-1][1] if turned else saw[-1][1]
                saw += [(self.random.choice(kinds), aim)] * self.random.choice([1, 1, 2, 3])
            self.cameras[name] = Model(saw[:DAYS])
            for number in (n for n in range(DAYS) if saw[n][0] != "none"):
                lost = self.random.choice([0, 0, 0, 1, 2, FILES]) if number else 0
                self.record(name, number, [True] * (FILES - lost) + [False] * lost)

    def record(self, name, number, readable):
        self.cameras[name].files[number] = readable
        for hour, good in enumerate(readable, 10):
            path = self.site.root / name / day(number) / f"{hour}0000.bmp"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(scene(*self.cameras[name].saw[number])).save(path)
            if not good:
                path.write_bytes(bytes(path.stat().st_size))

    def meddle(self):
        name, number = self.random.choice(list(KINDS)), self.random.randrange(DAYS)
        model, folder = self.cameras[name], self.site.output / name
        deed = self.random.choice(["repair", "prune", "delete", "zero", "zero latest"])
        shown = model.history()[1][0]
        if deed == "repair" and number in model.files:
            self.record(name, number, [True] * FILES)
        elif deed == "prune" and number and model.files.pop(number, None):
            shutil.rmtree(self.site.root / name / day(number))
        elif deed == "delete" and model.stored.pop(number, None):
            shutil.rmtree(folder / day(number))
        elif deed == "zero" and model.stored.pop(number, None):
            zero(folder / day(number) / "background.png")
        elif deed == "zero latest" and shown in model.stored:
            zero(folder / "latest.png")

    def run(self, first, last):
        assert not daskbgi.run(self.site.file, start=day(first), end=day(last)).errors
        for row in daskbgi.status(self.site.file)["cameras"]:
            model = self.cameras[row["camera"]]
            for number in range(first, last + 1):
                model.run(number)
            rows, (number, *shown) = model.history()
            assert row["history"] == {day(n): status for n, (status, _) in rows.items()}, model
            newest, (_, since) = max(rows.items())
            assert since is None or row["since"] == day(since)
            assert row["coverage"] == pytest.approx(model.made.get(newest), abs=0.01)
            if number in model.stored or row["latest"] == day(number):
                assert row["latest"] == day(number), model
                assert error(self.site.output / row["camera"] / "latest.png", scene(*shown)) < 0.002


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize("seed", range(4))
def test_latest_coverage_and_status_follow_the_manual(site, seed):
    fleet = Fleet(site, seed)
    fleet.run(0, 0)
    for night in range(1, DAYS):
        for _ in range(3):
            fleet.meddle()
        first = fleet.random.choice([night, max(night - 3, 0), fleet.random.randrange(DAYS)])
        fleet.run(first, max(first, night) if first > night - 4 else first + 2)
    fleet.run(0, DAYS - 1)
