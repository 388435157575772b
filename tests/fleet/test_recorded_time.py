"""Every recorded second belongs to its day, and what was not read is counted and tried again."""

import os
import shutil
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

import daskbgi
from daskbgi.sources.recorders import lengths
from tests.fleet.making import DAY, clip, error, states, view
from tests.sources.making import photograph, write

pytestmark = [pytest.mark.usefixtures("cluster"), pytest.mark.slow]
BEFORE, NEXT = "2026-05-16", "2026-05-18"
MEDIAN = 'method = "median"'


def lasting(path, hours, seed=1):
    """Record a frame every ten minutes."""
    count = round(hours * 6)
    return write(
        path, [view(seed)] * count, gop=1, form="yuv444p", times=[600 * n for n in range(count)]
    )


@pytest.mark.parametrize("layout", ["{camera}/%Y-%m-%d/%H%M%S.mp4", "%Y-%m-%d/{camera}_%H%M%S.mp4"])
def test_a_recording_that_crosses_midnight_serves_both_days(site, layout):
    use_layout(site, layout)
    for day, seed in ((16, 1), (17, 2)):
        name = datetime(2026, 5, day, 23, 50).strftime(layout).format(camera="door")
        lasting(site.root / name, 24, seed)
    assert states(daskbgi.run(site.file, date=NEXT)) == {("door", NEXT): "done"}
    daskbgi.run(site.file, start=BEFORE, end="2026-05-20")
    assert sorted(path.name for path in site.output.glob("door/2*")) == [BEFORE, DAY, NEXT]
    hours = [site.result("door", day)["footage"]["seconds"] / 3600 for day in (BEFORE, DAY, NEXT)]
    assert hours == pytest.approx([1 / 6, 24, 24 - 1 / 6], abs=0.01)
    for day, seed in ((DAY, 1), (NEXT, 2)):
        assert error(site.output / f"door/{day}/background.png", view(seed)) < 0.01
    again = daskbgi.run(site.file, start=BEFORE, end="2026-05-20", dry_run=True)
    assert set(states(again).values()) == {"current"}


def test_a_long_recording_serves_the_hours_of_each_day(site):
    site.configure(f'{MEDIAN}\nhours = "08:00-18:00"')
    lasting(site.root / "door/2026-05-15/200000.mp4", 64)  # until noon on the 18th
    assert len(states(daskbgi.run(site.file, start="2026-05-15", end="2026-05-19"))) == 3
    hours = [site.result("door", day)["footage"]["seconds"] / 3600 for day in (BEFORE, DAY, NEXT)]
    assert hours == pytest.approx([10, 10, 4], abs=0.01)


def test_an_unreadable_recording_from_the_day_before_counts_as_lost(site):
    site.configure(MEDIAN)
    data = lasting(site.root / f"door/{DAY}/180000.mp4", 24).read_bytes()
    site.record("door", BEFORE, "180000", bytes(len(data)))
    daskbgi.run(site.file, date=DAY)
    assert site.result("door")["coverage"] == pytest.approx(6 / 24, abs=0.01)


def test_a_file_that_was_finished_before_midnight_is_not_opened(site, monkeypatch):
    monkeypatch.setattr(lengths.Apart, "__call__", lambda *_: pytest.fail("opened"))
    finished = datetime(2026, 5, 16, 22, 1, tzinfo=ZoneInfo("Europe/Madrid")).timestamp()
    os.utime(site.record("door", BEFORE, "220000"), (finished, finished))
    assert states(daskbgi.run(site.file, date=DAY, dry_run=True)) == {}


def test_a_header_that_hangs_does_not_hang_the_run(tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text("#!/bin/sh\nexec sleep 600\n")
    python.chmod(0o755)
    measure, video = lengths.Apart(), str(write(tmp_path / "a.mp4", 26))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        patch.setattr(lengths, "PATIENCE", 0.1)
        assert measure(video, None) == float("inf")
    assert measure(video, None) == pytest.approx(1)


def test_a_day_with_skipped_files_is_tried_again_once_they_have_changed(site):
    site.configure(MEDIAN)
    site.record("door", time="000000")
    paths = [site.record("door", time=f"{h:02}0000", data=bytes(len(clip()))) for h in range(1, 12)]
    daskbgi.run(site.file, date=DAY)
    assert site.result("door")["coverage"] == pytest.approx(1 / 12, abs=0.001)
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "current"}
    for path in paths:  # as rsync completes a copy: the same size, and the same time
        stat = path.stat()
        path.write_bytes(clip())
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "done"}
    assert site.result("door")["coverage"] == 1
    paths[0].touch()
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "current"}


def test_a_failure_of_access_fails_the_day_until_it_is_over(site):
    site.configure(MEDIAN, root=f"bucket://{site.root}")
    paths = [site.record("door", time=f"{hour:02}0000") for hour in range(24)]
    markers = [path.with_suffix(".mp4.archived") for path in paths[1:]]
    for marker in markers:
        marker.touch()
    (failed,) = daskbgi.run(site.file, date=DAY).failed
    assert "storage class" in failed.reason
    assert not (site.output / "door" / DAY).exists()
    for marker in markers:
        marker.unlink()
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "done"}


def use_layout(site, layout, top=MEDIAN):
    site.configure(top)
    site.file.write_text(site.file.read_text().replace("{camera}/%Y-%m-%d/%H%M%S.mp4", layout))


def test_a_trail_cameras_photos_are_shared_out_by_their_tags(site):
    use_layout(site, "{camera}/DCIM/*/*.JPG")
    for number, (day, seed) in enumerate([(17, 1)] * 3 + [(18, 2)] * 4):  # bursts within a second
        photograph(site.root / f"fox/DCIM/100/{number}.JPG", view(seed), f"2026:05:{day} 00:30:00")
    daskbgi.run(site.file, start=DAY, end=NEXT)
    footage = [site.result("fox", day)["footage"] for day in (DAY, NEXT)]
    assert [(one["frames"], one["begins"]) for one in footage] == [
        (3, f"{DAY}T00:30:00+02:00"),
        (4, f"{NEXT}T00:30:00+02:00"),
    ]


@pytest.mark.parametrize(
    ("layout", "case", "folder", "camera", "files"),
    [
        ("viseron", "init-and-fragments", "segments/door", "door", 12),
        ("unifi", "twelve-hour-names", "", "Yard", 3),
    ],
)
def test_real_recorders_folders(site, real_data, layout, case, folder, camera, files):
    use_layout(site, layout, f'{MEDIAN}\nhours = "12:00-18:00"')
    shutil.copytree(real_data / "faults" / case / "input", site.root / folder)
    assert states(daskbgi.run(site.file, date=DAY)) == {(camera, DAY): "done"}
    record = site.result(camera)
    assert (record["inputs"]["files"], record["coverage"], record["skipped"]) == (files, 1, [])
