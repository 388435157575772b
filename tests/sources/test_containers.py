"""Every container and codec gives the same frames, however its headers lie."""

import struct

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.sampling import EVERY_FRAME, Request, spread
from daskbgi.sources import locate
from tests.sources.conftest import KINDS
from tests.sources.making import (
    PATCHES,
    exactly,
    number_of,
    numbered,
    numbers,
    patches_of,
    read,
    run,
    write,
)

# Without time stamps, the frames around an open keyframe are known only within a few frames.
ROUGH = {"raw.hevc", "mpeg2.mpg", "mpeg4.avi"}
UNINDEXED = ["plain.ts", "open-gop.ts", "plain.mkv", "live.mkv", "plain.flv", "h264.mpg"]


def check_clip(path):
    recording = locate(path).open()
    footage = recording.footage
    assert (footage.rows, footage.columns, footage.frames) == (64, 96, 100)
    assert (footage.seconds, footage.rate) == pytest.approx((4, 25))
    frames, problems = run(recording, EVERY_FRAME)
    assert problems == []
    assert [number_of(frame) for frame in frames] == list(range(100))
    assert sum(not frame.follows for frame in frames) == len(recording.plan(EVERY_FRAME))
    times = np.array([frame.time for frame in frames])
    error = 3 if path.name in ROUGH else 0
    assert (np.diff(times) > 0).all()
    assert times == pytest.approx(np.arange(100) / 25, abs=error / 25 + 1e-6)
    assert [frame.place for frame in frames] == pytest.approx(times / 3.96)
    for request in (exactly(10), spread(footage, 12), spread(footage, 3)):
        samples, problems = run(recording, request)
        found = [number_of(frame) for frame in samples]
        assert problems == []
        assert found == pytest.approx(
            np.multiply(request.places, 99), abs=request.slack * 99 + error + 0.5
        )
        assert (found[0], found[-1]) == (0, 99) or request.slack > 0.1
        assert [frame.time for frame in samples] == times[found].tolist()
    bursts = np.reshape(
        [number_of(f) for f in run(recording, Request((0, 0.45), 0.05, 12))[0]], (2, 12)
    )
    assert (np.diff(bursts) == 1).all()


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_file_gives_the_frames_asked_for(clip, name):
    check_clip(clip(name))


@pytest.mark.parametrize("name", UNINDEXED)
def test_so_does_a_file_too_long_to_read_through(clip, name, as_if_long):
    check_clip(clip(name))


@given(
    name=st.sampled_from(["plain.mp4", "open-gop.mp4", "plain.ts", "raw.h264", "plain.avi"]),
    first=st.integers(0, 99),
    count=st.integers(1, 60),
    samples=st.integers(2, 20),
)
def test_a_window_holds_exactly_its_frames(clip, name, first, count, samples):
    window = {"start": first / 25, "end": (first + count) / 25}
    inside = list(range(100))[first : first + count]
    assert locate(clip(name)).open(**window).footage.frames == len(inside)
    assert numbers(clip(name), **window) == inside
    found = numbers(clip(name), samples, **window)
    assert set(found) <= set(inside)
    assert (min(found), max(found)) == (inside[0], inside[-1])


def test_a_burst_near_the_end_ends_with_the_last_frame(clip):
    assert numbers(clip(), Request((1.0,), 0.2, 10)) == list(range(90, 100))
    assert numbers(clip(), Request((0.5,), 0.5, 500)) == list(range(100))


def test_overlapping_bursts_repeat_no_frame(clip):
    assert numbers(clip(), Request((20 / 99, 26 / 99), 0, 10)) == list(range(20, 36))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
@pytest.mark.parametrize("count", [1, 2])
def test_one_frame_or_two(tmp_path, name, count):
    path = write(tmp_path / name, count)
    assert numbers(path, 48) == numbers(path, exactly(5)) == list(range(count))


def test_start_and_end_may_be_timecodes(clip):
    assert numbers(clip(), start="0:01.2", end="00:00:01.4") == list(range(30, 35))


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"start": "soon"}, "start must be seconds"),
        ({"start": "0001-01-01"}, "start must be seconds"),
        ({"end": -1}, "end must be seconds"),
        ({"start": float("nan")}, "start must be seconds"),
        ({"start": 2, "end": 1}, "must be later than start"),
        ({"start": "2025-03-09T14:00"}, "has none in its file names"),
    ],
)
def test_a_wrong_window_is_explained(clip, window, message):
    with pytest.raises(UsageError, match=message):
        locate(clip()).open(**window)


def test_a_start_past_the_end_says_so_with_the_length(clip):
    with pytest.raises(InputError, match=r"past the end of .*plain.mp4, which lasts 0:00:04.0"):
        locate(clip()).open(start=60)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_rate_that_drops_at_night_is_sampled_by_time(tmp_path, name):
    times = np.r_[np.arange(75) / 25, 3 + np.arange(25) / 5 * 1.8]
    path = write(tmp_path / name, times=times)
    assert numbers(path) == list(range(100))
    found = numbers(path, exactly(12))
    assert times[found] == pytest.approx(np.linspace(0, times[-1], 12), abs=0.8)
    assert found[-1] == 99


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("long", [False, True])
def test_a_pause_in_a_file_takes_no_samples(tmp_path, name, long, request):
    if long:
        request.getfixturevalue("as_if_long")
    path = write(tmp_path / name, times=np.arange(100) / 25 + 3600 * (np.arange(100) >= 60))
    assert locate(path).open().footage.seconds == pytest.approx(4)
    assert numbers(path, exactly(10)) == pytest.approx(np.linspace(0, 99, 10), abs=3)


@pytest.mark.parametrize("long", [False, True])
def test_a_clock_that_is_set_back_loses_nothing(tmp_path, long, request):
    if long:
        request.getfixturevalue("as_if_long")
    halves = [write(tmp_path / f"{first}.ts", range(first, first + 75)) for first in (0, 75)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    assert numbers(path, exactly(6)) == [0, 30, 60, 89, 119, 149]


def patched(path, target, marker, offset, value):
    data = bytearray(path.read_bytes())
    at = data.index(marker) + offset
    data[at : at + len(value)] = value
    target.write_bytes(data)
    return target


@pytest.mark.parametrize("factor", [0.25, 7])
@pytest.mark.parametrize("long", [False, True])
def test_a_header_with_a_wrong_length_leaves_nothing_unsampled(
    clip, tmp_path, factor, long, request
):
    if long:
        request.getfixturevalue("as_if_long")
    lies = [
        ("plain.avi", b"strh", 40, struct.pack("<I", int(100 * factor))),
        ("plain.mkv", b"\x44\x89\x88", 3, struct.pack(">d", 4000 * factor)),
        ("plain.mp4", b"mvhd", 20, struct.pack(">I", int(4000 * factor))),
    ]
    for name, *lie in lies:
        frames, _ = read(patched(clip(name), tmp_path / name, *lie), exactly(4))
        assert [number_of(frame) for frame in frames] == [0, 33, 66, 99]


def test_a_header_with_a_wrong_rate_is_not_believed(clip, tmp_path):
    path = patched(
        clip("plain.mkv"), tmp_path / "a.mkv", b"\x23\xe3\x83\x84", 4, struct.pack(">I", 10**7)
    )
    with av.open(path) as container:
        assert container.streams.video[0].average_rate == 100
    assert locate(path).open().footage.rate == pytest.approx(25)


def test_frames_that_an_edit_list_hides_are_not_read(tmp_path):
    path = write(tmp_path / "trimmed.mp4", times=(np.arange(100) - 8) / 25)
    assert locate(path).open().footage.frames == 92
    assert numbers(path) == list(range(8, 100))
    assert numbers(path, 5)[0] == 8


def test_keyframes_that_only_begin_a_refresh_still_give_samples(tmp_path):
    path = write(
        tmp_path / "a.mp4", 200, gop=20, **{"x264-params": "intra-refresh=1:bframes=0:scenecut=0"}
    )
    frames, problems = read(path, 4)
    assert problems == []
    assert len(frames) >= 3
    with av.open(path) as container:
        truth = [frame.to_ndarray()[:64] for frame in container.decode(video=0)]
    every = read(path)[0]
    assert {round(frame.time * 25) for frame in every} == set(range(200))
    assert all((frame.planes[0] == truth[round(frame.time * 25)]).all() for frame in frames + every)
    assert [frame.time * 25 for frame in frames] == pytest.approx([number_of(f) for f in frames])


@pytest.mark.parametrize("name", ["a.ts", "a.mov", "a.mkv"])
def test_audio_and_data_tracks_are_passed_over(tmp_path, name):
    def tracks(container):
        audio = container.add_stream("mp2", 32000, layout="mono")
        data = container.add_data_stream("bin_data") if name == "a.ts" else None

        def add(index):
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 1280), np.int16), layout="mono")
            sound.sample_rate, sound.pts = 32000, index * 1280
            container.mux(audio.encode(sound))
            if data is not None and index < 18:
                packet = av.Packet(b"position")
                packet.stream, packet.pts, packet.dts = data, index * 3600, index * 3600
                container.mux(packet)

        return add

    assert numbers(write(tmp_path / name, extra=tracks)) == list(range(100))


def test_a_title_in_another_encoding_does_no_harm(clip, tmp_path):
    assert (
        len(numbers(patched(clip("plain.mkv"), tmp_path / "a.mkv", b"Lavf", 0, b"\xff\xe9"), 4))
        == 4
    )


def test_frames_of_another_size_come_as_they_are(tmp_path):
    small = write(tmp_path / "small.h264", 30)
    large = write(tmp_path / "large.h264", [numbered(n, 96, 144) for n in range(30, 40)])
    (path := tmp_path / "both.h264").write_bytes(small.read_bytes() + large.read_bytes())
    frames, _ = read(path)
    assert [frame.planes[0].shape for frame in frames] == [(64, 96)] * 30 + [(96, 144)] * 10


def test_a_saved_http_stream_of_jpegs_is_read(tmp_path):
    path = write(tmp_path / "a.mjpg", 30, codec="mjpeg", form="yuvj420p", muxer="mpjpeg")
    assert numbers(path) == list(range(30))
    assert numbers(path, exactly(2)) == [0, 29]


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda a: a.swapaxes(0, 1)),
    ],
)
def test_mirroring_is_applied(tmp_path, matrix, stored):
    path = write(tmp_path / "selfie.mp4", [np.ascontiguousarray(stored(numbered(5)))])
    data = bytearray(path.read_bytes())
    struct.pack_into(">2i4x2i", data, data.rindex(b"tkhd") + 44, *(n << 16 for n in matrix))
    path.write_bytes(data)
    assert numbers(path) == [5]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_is_applied(tmp_path, turns):
    lying = np.ascontiguousarray(np.rot90(numbered(5), -turns))
    path = write(tmp_path / "phone.mp4", [lying] * 3, rotation=90 * turns)
    footage = locate(path).open().footage
    assert (footage.rows, footage.columns) == (64, 96)
    frame = read(path)[0][1]
    assert number_of(frame) == 5
    assert patches_of(frame.rgb()) == pytest.approx(PATCHES, abs=3)


BT709 = {"matrix": "ITU709", "tags": {"colorspace": 1}}


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((64, 96), {}),
        ((64, 96), BT709),
        ((64, 96), {"tags": {"color_range": 2}}),
        ((64, 96), {"matrix": "ITU709", "tags": {"colorspace": 1, "color_range": 2}}),
        ((720, 1280), {"matrix": "ITU709"}),
        ((720, 1280), {"tags": {"colorspace": 6}}),
        ((65, 97), {"form": "yuv444p"}),
        ((65, 97), {"codec": "ffv1"}),
        ((64, 96), {"form": "yuv422p", **BT709}),
        ((64, 96), {"form": "yuv420p10le", **BT709}),
        ((64, 96), {"form": "yuv422p10le", "tags": {"color_range": 2}}),
        ((64, 96), {"codec": "mjpeg", "form": "yuvj422p"}),
        ((64, 96), {"codec": "rawvideo", "form": "yuv411p"}),
        ((64, 96), {"codec": "ffv1", "form": "bgr0"}),
        ((64, 96), {"codec": "utvideo", "form": "gbrp"}),
        ((64, 96), {"codec": "ffv1", "form": "gbrp10le"}),
        ((65, 97), {"codec": "png", "form": "rgb24"}),
    ],
    ids=str,
)
def test_colours_are_neither_shifted_nor_darkened(tmp_path, size, options):
    options = options if "codec" in options else options | {"crf": "1"}
    name = "a.avi" if options.get("codec") in ("utvideo", "png") else "a.mkv"
    image = read(write(tmp_path / name, [numbered(0, *size)], **options))[0][0].rgb()
    assert image.shape == (*size, 3)
    error = patches_of(image) - PATCHES
    assert np.abs(error).max() <= 3
    assert abs(error.mean()) < 0.7


@pytest.mark.parametrize(
    "options",
    [{"form": "gray"}, {"codec": "ffv1", "form": "gray"}, {"codec": "ffv1", "form": "gray16le"}],
    ids=str,
)
def test_grey_keeps_its_levels(tmp_path, options):
    grey = numbered(0)[..., 1:2].repeat(3, axis=2)
    path = write(tmp_path / "a.mkv", [grey], tags={"color_range": 2}, **options)
    assert patches_of(read(path)[0][0].rgb()) == pytest.approx(patches_of(grey), abs=1)


def test_a_palette_is_looked_up(tmp_path):
    palette = np.zeros((256, 4), np.uint8)
    palette[7] = 255, 200, 40, 90
    with av.open(tmp_path / "a.avi", "w") as container:
        stream = container.add_stream("png", 25, width=16, height=16, pix_fmt="pal8")
        frame = av.VideoFrame.from_ndarray((np.full((16, 16), 7, np.uint8), palette), "pal8")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert (read(tmp_path / "a.avi")[0][0].rgb() == (200, 40, 90)).all()
