import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi import InputError
from daskbgi.fleet.publish import install, records
from daskbgi.fleet.publish.leases import leased
from daskbgi.io.owners import EXPIRY
from daskbgi.io.places import Place
from tests.conftest import ROOT
from tests.fleet.bucket import Bucket
from tests.fleet.making import DAY, packed, view, whole

anywhere = pytest.mark.parametrize("prefix", ["", "bucket://"])


def small(seed=1, **facts):
    return packed(view(seed)[:8, :8], **facts)


def publish(output, files):
    with leased(Place.at(str(output)), None) as lease:
        install.publish(lease, "door", DAY, files)


def recover(output):
    with leased(Place.at(str(output)), None) as lease:
        install.recover(lease)


def litter(output):
    return [path for path in Path(output, ".daskbgi").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("prefix", "fault"),
    [("", "kill"), ("", "kill-without-exchange"), ("", "full")]
    + [("bucket://", fault) for fault in ("kill", "full")],
)
@pytest.mark.slow
def test_failing_at_any_step_of_a_replacement_loses_and_mixes_nothing(tmp_path, prefix, fault):
    publish(f"{prefix}{tmp_path}/start", small(states=2))
    command = [sys.executable, "-m", "tests.fleet.stepper", tmp_path, prefix, fault]
    subprocess.run(command, cwd=ROOT, check=True, timeout=600)
    sizes = []
    for step in range(len(list(tmp_path.iterdir())) - 1):
        output = tmp_path / str(step)
        day = output / "door" / DAY
        if (day / "result.json").exists() or (not prefix and fault != "kill-without-exchange"):
            whole(day)
        recover(f"{prefix}{output}")
        sizes.append(whole(day)["inputs"]["bytes"])
        assert [path for path in litter(output) if path.suffix != ".upload"] == []
    assert len(sizes) > 10 and sizes == sorted(sizes) and {*sizes} == {1000, 2000}


@anywhere
def test_more_footage_wins_unless_less_is_forced(tmp_path, prefix):
    def after(**facts):
        publish(f"{prefix}{tmp_path}", small(**facts))
        return whole(tmp_path / "door" / DAY)["inputs"]["bytes"]

    assert [after(size=20), after(size=10), after(size=30)] == [20, 20, 30]
    assert [after(size=5, generation=1), after(size=40)] == [5, 5]
    assert litter(tmp_path) == []


@anywhere
@pytest.mark.parametrize("name", ["mask.png", "states/mask.png", "states/mine/state-0.png"])
def test_somebodys_own_file_in_a_day_survives_a_replacement(tmp_path, prefix, name):
    notes = tmp_path / "door" / DAY / name
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    for size in (1, 2):
        publish(f"{prefix}{tmp_path}", small(size=size))
    assert notes.read_text() == "mine"


def test_a_result_from_a_later_release_is_left_alone(tmp_path):
    publish(tmp_path, small())
    record = tmp_path / "door" / DAY / "result.json"
    record.write_text('{"format": 2}')
    with pytest.raises(InputError, match="needs a newer daskbgi"):
        publish(tmp_path, small(size=2000))
    assert record.read_text() == '{"format": 2}'
    recover(tmp_path)
    assert litter(tmp_path) == []


def cut(path):
    path.write_bytes(path.read_bytes()[:40])


def zeroed_by_a_crash(path):
    path.write_bytes(bytes(path.stat().st_size))
    os.utime(path, (1, 1))


def zeroed_within(path):
    data = path.read_bytes()
    path.write_bytes(data[:60] + bytes(20) + data[80:])
    os.utime(path, (time.time() + 1,) * 2)


@pytest.mark.parametrize("name", ["result.json", "background.png"])
@pytest.mark.parametrize("damage", [cut, zeroed_by_a_crash, zeroed_within])
def test_a_damaged_result_counts_as_missing(tmp_path, name, damage):
    publish(tmp_path, small())
    damage(path := tmp_path / "door" / DAY / name)
    assert records.read(Place(str(path.parent))) is None
    publish(tmp_path, small(size=1))
    assert whole(path.parent)["inputs"]["bytes"] == 1


class Turns:
    """Lets one thread at a time make calls, for as many as a schedule says."""

    def __init__(self, schedule, threads):
        self.order = [thread for thread, calls in schedule for _ in range(calls)]
        self.live, self.changed, self.own = (
            set(range(threads)),
            threading.Condition(),
            threading.local(),
        )

    def current(self):
        self.order = [thread for thread in self.order if thread in self.live]
        return self.order[0] if self.order else min(self.live)

    def step(self):
        if getattr(self.own, "started", False) and self.order:
            self.order.pop(0)
        self.own.started = True
        self.changed.notify_all()
        self.changed.wait_for(lambda: self.current() == self.own.number)

    def run(self, number, call, *arguments):
        self.own.number = number
        with self.changed:
            try:
                call(*arguments)
            finally:
                self.live.remove(number)
                self.changed.notify_all()


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 25)), max_size=12))
@pytest.mark.slow
def test_overlapping_runs_on_a_bucket_agree_however_their_calls_interleave(schedule):
    rivals = [small(seed, size=100 * seed, states=4 - seed) for seed in (1, 2, 3)]
    turns = Turns(schedule, len(rivals))
    with tempfile.TemporaryDirectory() as folder:
        output = f"bucket://{folder}"
        with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
            held = [stack.enter_context(leased(Place.at(output), None)) for _ in rivals]
            patch.setattr(Bucket, "before_call", staticmethod(turns.step))
            with ThreadPoolExecutor(len(rivals)) as pool:
                calls = [
                    pool.submit(turns.run, number, install.publish, lease, "door", DAY, files)
                    for number, (lease, files) in enumerate(zip(held, rivals, strict=True))
                ]
                [call.result() for call in calls]
        assert whole(Path(folder, "door", DAY))["inputs"]["bytes"] == 300
        recover(output)
        assert whole(Path(folder, "door", DAY))["inputs"]["bytes"] == 300
        assert litter(folder) == []


def test_overlapping_runs_on_disk_agree(tmp_path):
    rivals = [small(size=size) for size in (3, 8, 1, 6, 2, 7, 5, 4)]
    with ThreadPoolExecutor(len(rivals)) as pool:
        list(pool.map(publish, [tmp_path] * len(rivals), rivals))
    assert whole(tmp_path / "door" / DAY)["inputs"]["bytes"] == 8
    assert litter(tmp_path) == []


@pytest.mark.parametrize(("age", "swept"), [(10, False), (EXPIRY + 10, True)])
def test_a_run_on_another_host_is_dead_once_it_falls_silent(tmp_path, age, swept):
    scratch = tmp_path / "scratch/daskbgi-run-abc"
    scratch.mkdir(parents=True)
    holder = {"host": "elsewhere", "seen": time.time() - age, "scratch": str(scratch)}
    (Place(str(tmp_path)) / ".daskbgi/runs/abc").write(json.dumps(holder).encode())
    recover(tmp_path)
    assert scratch.exists() != swept


def test_a_lease_cannot_have_any_other_folder_swept(tmp_path):
    (tmp_path / "precious").mkdir()
    holder = {"seen": 0, "scratch": str(tmp_path / "precious")}
    (Place(str(tmp_path)) / ".daskbgi/runs/abc").write(json.dumps(holder).encode())
    recover(tmp_path)
    assert (tmp_path / "precious").exists()
