"""Many video files as one recording."""

import os
import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

import daskbgi
from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.sampling import EVERY_FRAME, Request, spread
from daskbgi.sources import Segment, listing, locate
from tests.sources.making import exactly, number_of, numbers, read, run, write

MIDNIGHT = datetime(2025, 3, 9, tzinfo=UTC)


def frigate(second):
    return (MIDNIGHT + timedelta(seconds=second)).strftime("%Y-%m-%d/%H/door/%M.%S.mp4")


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    """Forty files of one second, numbered right through."""
    folder = tmp_path_factory.mktemp("pieces")
    return [write(folder / f"{i}.mp4", range(25 * i, 25 * i + 25), gop=10) for i in range(40)]


def link(files, folder, name):
    paths = [folder / name(index) for index in range(len(files))]
    for file, path in zip(files, paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(file, path)
    return paths


def replace(path, content):
    path.unlink()
    path.write_bytes(content)


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("name", [frigate, "part {}.mp4".format], ids=["dated", "numbered"])
def test_segments_are_one_recording(pieces, tmp_path, count, name):
    link(pieces[:count], tmp_path, name)
    recording = locate(tmp_path).open()
    assert (recording.files, recording.footage.frames) == (count, 25 * count)
    assert recording.begins == (MIDNIGHT if name is frigate else None)
    frames, problems = run(recording, EVERY_FRAME)
    assert problems == []
    assert [number_of(frame) for frame in frames] == list(range(25 * count))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(25 * count) / 25)
    assert [frame.place for frame in frames] == pytest.approx(np.linspace(0, 1, 25 * count))
    for request in (exactly(14), spread(recording.footage, 14), spread(recording.footage, 60)):
        frames, _ = run(recording, request)
        found = np.array([number_of(frame) for frame in frames])
        wanted = np.multiply(request.places, 25 * count - 1)
        assert (
            np.abs(found - wanted[:, None]).min(axis=1).max()
            <= 2 * request.slack * 25 * count + 0.5
        )
        assert [frame.time for frame in frames] == pytest.approx(found / 25)
        assert len(set(found)) == len(found) >= 0.9 * len(wanted)
    bursts = np.reshape(numbers(tmp_path, Request((0, 0.5, 1), 0.01, 8)), (3, 8))
    assert (np.diff(bursts) == 1).all()


def test_only_the_sampled_files_of_a_long_day_are_opened(pieces, tmp_path, opened, decoded):
    link(pieces * 50, tmp_path, frigate)
    frames, _ = read(tmp_path, 20)
    assert [frame.time for frame in frames] == pytest.approx(np.linspace(0, 2000, 20), abs=1)
    assert len(set(opened)) <= 20 + 3
    assert len(decoded) <= 20 + 1


@pytest.mark.parametrize("count", [4, 40])
def test_files_of_unlike_lengths_are_sampled_evenly_over_time(tmp_path, count):
    long, short = write(tmp_path / "long.mp4", 100), write(tmp_path / "short.mp4", 10)
    link([long] * (count // 2) + [short] * (count // 2), tmp_path / "all", "{}.mp4".format)
    frames, _ = read(tmp_path / "all", exactly(23))
    assert sum(frame.time < 2 * count for frame in frames) in (19, 20, 21)


@pytest.mark.parametrize("count", [4, 40])
def test_gaps_between_events_count_in_times_but_not_in_places(pieces, tmp_path, count):
    link(pieces[:count], tmp_path, lambda index: frigate(index**2 * 30))
    frames, _ = read(tmp_path, exactly(9))
    found = np.array([number_of(frame) for frame in frames])
    assert found == pytest.approx(np.linspace(0, 25 * count - 1, 9), abs=1)
    assert [frame.time for frame in frames] == pytest.approx(
        (found // 25) ** 2 * 30 + found % 25 / 25
    )


def test_files_that_overlap_share_no_time(clip, tmp_path):
    link([clip()] * 3, tmp_path, lambda index: frigate(3 * index))
    frames, _ = read(tmp_path)
    assert len(frames) == 300
    assert (np.diff([frame.time for frame in frames]) > 0).all()


def test_two_cameras_with_the_same_names_are_both_read(pieces, tmp_path):
    link(pieces[:3], tmp_path, frigate)
    link(pieces[3:6], tmp_path, lambda index: frigate(index).replace("door", "yard"))
    frames, _ = read(tmp_path / "*/*/*/*.mp4")
    assert sorted(map(number_of, frames)) == list(range(150))
    assert len({frame.time for frame in frames}) == 150


def test_a_counter_that_looks_like_a_time_is_not_taken_for_one(tmp_path):
    link([write(tmp_path / "a.mp4", 150)] * 3, tmp_path / "2025-03-09", "{:06}.mp4".format)
    assert locate(tmp_path / "2025-03-09").open().window == pytest.approx((0, 17.96))


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2025-03-09T00:00:10.4Z", "2025-03-09T00:00:30Z"),
        ("2025-03-09 01:00:10.4", datetime(2025, 3, 9, 1, 0, 30)),
        (10.4, "0:30"),
    ],
)
def test_folders_are_in_utc_and_users_in_local_time(pieces, tmp_path, in_madrid, start, end):
    link(pieces, tmp_path, frigate)
    recording = locate(tmp_path).open(start, end)
    assert (recording.files, recording.window) == (20, pytest.approx((10.4, 29.96)))
    assert numbers(tmp_path, start=start, end=end) == list(range(260, 750))


def test_a_window_outside_the_recording_names_its_times(pieces, tmp_path, in_madrid):
    link(pieces[:2], tmp_path, lambda index: frigate(60 * index))
    span = "lasts 0:01:01.0, from 2025-03-09 01:00:00.01:00 to 2025-03-09 01:01:01"
    with pytest.raises(InputError, match=f"past the end .* {span}"):
        locate(tmp_path).open("2025-03-10")
    for window in ((20, 30), (None, "2025-03-08")):
        with pytest.raises(InputError, match=f"no frames between .* {span}"):
            locate(tmp_path).open(*window)


def test_given_start_times_order_the_files(pieces):
    files = [Segment(str(pieces[i]), MIDNIGHT + timedelta(minutes=-i)) for i in range(3)]
    frames, _ = read(files, exactly(2))
    assert [(number_of(frame), frame.time) for frame in frames] == [(50, 0), (24, 120.96)]


@pytest.mark.parametrize("count", [5, 40])
def test_bad_files_are_named_and_others_take_their_place(pieces, tmp_path, count):
    paths = link(pieces[:count], tmp_path, frigate)
    bad = {
        paths[0]: b"",
        paths[count // 4]: b"garbage" * 3000,
        paths[count // 2]: b"",
        paths[-1]: b"\0" * 99,
    }
    for path, content in bad.items():
        replace(path, content)
    frames, problems = read(tmp_path, 10)
    assert len(frames) == 10
    assert {problem.source for problem in problems} <= set(map(str, bad))
    assert {problem.source for problem in read(tmp_path)[1]} == set(map(str, bad))


def test_a_neighbour_stands_in_for_a_file_that_vanished(pieces, tmp_path):
    paths = link(pieces, tmp_path, frigate)
    recording = locate(tmp_path).open()
    for path in paths[10], paths[11], paths[30]:
        path.unlink()
    frames, problems = run(recording, Request((0.25, 0.75), 0.1))
    assert [number_of(frame) for frame in frames] == [12 * 25, 31 * 25]
    assert [problem.time for problem in problems] == [10, 11, 30]


def test_the_one_readable_file_among_many_is_found(pieces, tmp_path):
    for index in range(300):
        (tmp_path / f"{index}.mp4").write_bytes(b"garbage")
    with pytest.raises(InputError, match=f"cannot read {tmp_path}: none of its 300 files"):
        locate(tmp_path).open()
    replace(tmp_path / "177.mp4", pieces[0].read_bytes())
    assert len(read(tmp_path, 10)[0]) == 10


def test_a_window_that_holds_only_a_bad_file_names_it(pieces, tmp_path):
    for second in range(3):
        (tmp_path / f"2025-03-09_14-00-0{second}.mp4").write_bytes(
            b"garbage" if second == 1 else pieces[second].read_bytes()
        )
    with pytest.raises(InputError, match=r"00-01\.mp4: not a video"):
        locate(tmp_path).open(1, 2)


def test_a_missing_file_in_a_list_is_named_and_skipped(pieces, tmp_path):
    frames, problems = read([pieces[0], tmp_path / "gone.mp4"])
    assert len(frames) == 25
    assert [problem.source for problem in problems] == [str(tmp_path / "gone.mp4")]


def test_too_many_files_are_refused_before_any_is_opened(pieces, monkeypatch, opened):
    monkeypatch.setattr(listing, "MAX_FILES", 30)
    with pytest.raises(InputError, match="more than the limit of 30 files"):
        locate(pieces[0].parent)
    assert opened == []


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (date(2025, 3, 9), timedelta(seconds=2)),
        (np.timedelta64(0, "s"), np.datetime64("2025-03-09T01:00:02", "ns")),
        (np.datetime64("2025-03-09"), np.float32(2)),
    ],
)
def test_start_and_end_take_the_usual_types(pieces, tmp_path, in_madrid, start, end):
    link(pieces[:3], tmp_path, frigate)
    assert numbers(tmp_path, start=start, end=end) == list(range(50))


@pytest.mark.parametrize(
    "start",
    [
        [1],
        b"1",
        True,
        1j,
        object(),
        timedelta(-1),
        np.datetime64("NaT", "s"),
        np.arange(2),
        date.min,
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_other_start_is_a_usage_error(pieces, start):
    with pytest.raises(UsageError, match="start must be"):
        locate(pieces[0]).open(start)


@pytest.mark.parametrize(
    ("header", "name"),
    [("init.mp4", "{}.m4s"), ("init-stream0.m4s", "chunk-stream0-{}.m4s")],
    ids=["hls", "dash"],
)
def test_fragments_and_their_header_are_one_recording(tmp_path, header, name):
    whole = write(tmp_path / ".whole", muxer="mp4", muxing={"movflags": "cmaf+frag_keyframe"})
    head, *fragments = re.split(rb"(?s)(?=....moof)", whole.read_bytes())
    whole.unlink()
    (tmp_path / header).write_bytes(head)
    for index, fragment in enumerate(fragments):
        (tmp_path / name.format(1779012000 + index)).write_bytes(fragment)
    assert numbers(tmp_path) == numbers(tmp_path / "*.m4s") == list(range(100))
    assert numbers(sorted(tmp_path.iterdir()), start="2026-05-17T10:00:03Z") == list(range(75, 100))
    (tmp_path / header).unlink()
    with pytest.raises(InputError, match="its header"):
        read(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "window", "files"),
    [("init-and-fragments", {}, 12), ("twelve-hour-names", {"start": "2026-05-17T12:00"}, 3)],
)
def test_real_recorders_names(real_data, case, window, files):
    result = daskbgi.estimate(real_data / "faults" / case / "input", **window)
    assert (result.info["input"]["files"], result.info["read"]["skipped"]) == (files, [])
    assert daskbgi.evaluate(result, real_data / "faults" / case / "truth.png")["peps"] < 1


@pytest.mark.slow
def test_an_old_x264_is_decoded_rightly_after_a_seek(real_data):
    recording = locate(real_data / "faults/old-x264/input.mp4").open()
    jobs = recording.plan(EVERY_FRAME)
    kinds = Counter(type(item).__name__ for job in jobs for item in job.read(*job.args))
    assert kinds == {"Frame": 2330}
