"""How much is decoded for a request. Nothing here is timed."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from daskbgi.core.sampling import EVERY_FRAME, Request, spread
from daskbgi.sources import locate, recording
from tests.sources.making import exactly, number_of, run, write


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    """Thirty keyframes, as in a minute of a usual camera."""
    return write(tmp_path_factory.mktemp("minute") / "a.mp4", 600, gop=20)


def sample(path, request, decoded):
    opened = locate(path).open()
    decoded.clear()
    request = spread(opened.footage, request) if isinstance(request, int) else request
    return [number_of(frame) for frame in run(opened, request)[0]]


def test_keyframes_within_the_slack_are_all_that_is_decoded(minute, decoded):
    found = sample(minute, 12, decoded)
    assert [number % 20 for number in found] == [0] * 11 + [19]
    assert [time for time in decoded if time < 580 / 25] == pytest.approx(np.divide(found[:-1], 25))


def test_nearly_enough_keyframes_are_served_alone_with_the_last_frame(minute, decoded):
    assert sample(minute, 48, decoded) == [*range(0, 600, 20), 599]
    assert len(decoded) < 30 + 20


def test_no_slack_means_exactly_the_places(minute, decoded):
    assert sample(minute, exactly(48), decoded) == np.rint(np.linspace(0, 599, 48)).tolist()


def test_between_sparse_keyframes_only_reference_frames_are_decoded_and_once(clip, decoded):
    assert len(sample(clip("one-keyframe.mp4"), 12, decoded)) == 12
    assert len(decoded) == len(set(decoded)) < 60


def test_decoding_stops_at_the_last_wanted_frame(clip, decoded):
    assert sample(clip(), Request((30 / 99,)), decoded) == [30]
    assert 1 <= min(decoded) <= max(decoded) <= 33 / 25


def test_a_short_clip_makes_a_few_jobs_that_share_no_keyframe(minute, decoded, monkeypatch):
    monkeypatch.setattr("daskbgi.sources.recording.TINY_BYTES", 0)
    opened = locate(minute).open()
    assert 4 <= len(opened.plan(spread(opened.footage, 100))) <= 8
    assert len(sample(minute, 100, decoded)) > 90
    assert len(decoded) == len(set(decoded))


def test_jobs_are_small_in_what_they_carry_and_in_what_they_yield(minute, monkeypatch):
    monkeypatch.setattr("daskbgi.sources.recording.TINY_BYTES", 0)
    monkeypatch.setattr(recording, "JOB_BYTES", 45 * 64 * 96 * 3)
    jobs = locate(minute).open().plan(EVERY_FRAME)
    assert max(len(list(job.read(*job.args))) for job in jobs) <= 60
    assert max(len(pickle.dumps(job)) for job in jobs) < 2000


def test_a_local_video_needs_no_heavy_import(clip):
    program = (
        "import sys; from daskbgi.sources import locate; locate(sys.argv[1]).open(); "
        "print(*{'imageio', 'zarr', 'fsspec', 'dask', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, clip()]).split() == []
