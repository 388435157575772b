"""Bad files give what they can, and never a wrong frame or a visit to somewhere else."""

import os
import shutil
import struct
from itertools import product

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi.core.errors import InputError
from daskbgi.core.sampling import EVERY_FRAME, spread
from daskbgi.sources import locate, recording
from daskbgi.sources.video import decoder
from tests.sources.making import exactly, number_of, numbered, numbers, read, run, write


def assert_sound(frames, original):
    """Check that each frame is, to the bit, the one with its time in the undamaged file."""
    truth = {frame.time: frame.planes[0] for frame in read(original)[0]}
    assert all(np.array_equal(frame.planes[0], truth[frame.time]) for frame in frames)
    assert len({frame.time for frame in frames}) == len(frames)


def spoil(original, target, indices, filler=b"\0"):
    """Overwrite the middle of some packets, counted in the order of decoding."""
    data = bytearray(original.read_bytes())
    with av.open(original) as container:
        packets = [(packet.pos, packet.size) for packet in container.demux(video=0)]
    for position, size in (packets[index] for index in indices):
        data[position + size // 3 : position + size // 3 * 2] = (filler * size)[: size // 3]
    target.write_bytes(data)
    return target


@pytest.mark.parametrize(
    "name", ["faststart.mp4", "fragmented.mp4", "plain.mkv", "plain.ts", "plain.avi", "raw.h264"]
)
def test_a_cut_file_reads_to_the_cut_and_says_so(clip, tmp_path, name):
    data = clip(name).read_bytes()
    (path := tmp_path / name).write_bytes(data[: len(data) * 6 // 10])
    frames, problems = read(path)
    assert [number_of(frame) for frame in frames[:45]] == list(range(45))
    assert_sound(frames, clip(name))
    assert problems[0].source == str(path)
    assert problems[0].reason.startswith(("cut short", "damaged from 0:00:02"))
    assert len(read(path, 8)[0]) >= 7


def test_a_cut_file_says_how_much_was_expected(clip, tmp_path):
    (path := tmp_path / "a.mkv").write_bytes(clip("plain.mkv").read_bytes()[:20_000])
    assert "of its 0:00:04.0 are there" in locate(path).open().problems[0].reason


def test_an_mp4_cut_before_its_index_is_explained(clip, tmp_path):
    (path := tmp_path / "a.mp4").write_bytes(clip().read_bytes()[:20_000])
    with pytest.raises(InputError, match=r"a\.mp4: its index is missing"):
        locate(path).open()


@pytest.mark.parametrize(
    ("name", "filler"),
    [("open-gop.mp4", b"\0"), *product(["plain.mp4", "plain.avi", "raw.h264"], [b"\0", b"\xff"])],
)
def test_nothing_is_trusted_from_damage_to_the_next_keyframe(clip, tmp_path, name, filler):
    with av.open(clip(name)) as container:
        second = [i for i, packet in enumerate(container.demux(video=0)) if packet.is_keyframe][1]
    path = spoil(clip(name), tmp_path / name, [second], filler)
    frames, problems = read(path)
    assert_sound(frames, clip(name))
    assert {*range(20), *range(50, 100)} <= {number_of(frame) for frame in frames}
    assert "damaged from 0:00:01.0 to 0:00:02.0" in [problem.reason for problem in problems]
    samples, _ = read(path, exactly(10))
    assert_sound(samples, clip(name))
    assert len(samples) >= 10


def test_frames_shown_before_a_damaged_one_that_they_refer_to_are_dropped(clip, tmp_path):
    frames, problems = read(spoil(clip(), tmp_path / "a.mp4", [9], b"\xff"))
    assert_sound(frames, clip())
    assert [number_of(frame) for frame in frames] == [*range(9), *range(25, 100)]
    assert len(problems) == 1


def test_a_damaged_start_does_not_hide_the_rest(clip, tmp_path):
    frames, _ = read(spoil(clip(), tmp_path / "a.mp4", [0, 25, 50]))
    assert [number_of(frame) for frame in frames] == list(range(75, 100))


def test_a_file_with_no_sound_frame_is_an_error(clip, tmp_path):
    with pytest.raises(InputError, match=r"a\.mp4: no frame of it can be decoded"):
        locate(spoil(clip(), tmp_path / "a.mp4", [0, 25, 50, 75], b"\xff")).open()


def test_a_stream_that_starts_between_keyframes_is_read_from_the_first(clip, tmp_path):
    (path := tmp_path / "a.ts").write_bytes(clip("plain.ts").read_bytes()[188 * 40 :])
    assert numbers(path) == list(range(25, 100))


@given(
    name=st.sampled_from(
        ["plain.mp4", "plain.mkv", "open-gop.ts", "mpeg4.avi", "mpeg2.mpg", "raw.hevc", "mjpeg.avi"]
    ),
    share=st.floats(0, 1),
    seed=st.integers(0, 99),
)
@pytest.mark.slow
def test_any_damage_gives_frames_in_order_or_an_input_error(
    clip, tmp_path_factory, name, share, seed
):
    data = bytearray(clip(name).read_bytes())
    at = int(share * (len(data) - 300))
    data[at : at + 300] = np.random.default_rng(seed).bytes(300)
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(data)
    try:
        opened = locate(path).open()
    except InputError as error:
        assert name in str(error)
        return
    for job in [*opened.plan(EVERY_FRAME), *opened.plan(spread(opened.footage, 10))]:
        times = [item.time for item in job.read(*job.args) if hasattr(item, "planes")]
        assert times == sorted(set(times))


@pytest.mark.parametrize("name", ["plain.ts", "fragmented.mp4", "live.mkv", "raw.h264"])
def test_a_file_that_grows_while_it_is_read(clip, tmp_path, name):
    data = clip(name).read_bytes()
    (path := tmp_path / name).write_bytes(data[: len(data) * 6 // 10])
    opened = locate(path).open()
    path.write_bytes(data)
    frames, _ = run(opened, spread(opened.footage, 10))
    assert len(frames) == 10
    assert_sound(frames, clip(name))


def test_a_file_that_vanishes_is_named(clip, tmp_path):
    opened = locate(path := shutil.copy(clip(), tmp_path)).open()
    os.remove(path)
    frames, problems = run(opened, exactly(4))
    assert frames == []
    assert {(p.source, p.reason) for p in problems} == {(path, "no such file or folder")}


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "no such file"), (b"", "the file is empty"), (b"Dear diary" * 99, "not a video")],
)
def test_a_file_that_is_no_video_is_named(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=rf"^cannot read .*a\.mp4: {reason}"):
        locate(tmp_path / "a.mp4").open()


def test_sound_alone_is_no_video(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        sound.sample_rate = 8000
        container.mux(container.add_stream("pcm_s16le", 8000, layout="mono").encode(sound))
    with pytest.raises(InputError, match="has no video"):
        locate(tmp_path / "a.mkv").open()


def test_a_pipe_is_not_waited_for(clip, tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    shutil.copy(clip(), tmp_path / "b.mp4")
    assert len(read(tmp_path, 4)[0]) == 4


def test_a_header_past_the_size_limit_is_refused(clip, tmp_path):
    data = (
        clip("mjpeg.avi")
        .read_bytes()
        .replace(struct.pack("<II", 96, 64), struct.pack("<II", 16000, 9000))
    )
    (path := tmp_path / "a.avi").write_bytes(data)
    with pytest.raises(InputError, match="16000 x 9000 pixels is past the limit"):
        locate(path).open()


def test_8k_is_within_the_limit():
    assert recording.MAX_PIXELS >= 8192 * 4320


def test_a_stream_that_grows_past_the_limit_is_not_decoded_there(tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "MAX_PIXELS", 20_000)
    small = write(tmp_path / "small.h264", 50).read_bytes()
    large = write(tmp_path / "large.h264", [numbered(0, 256, 256)] * 5).read_bytes()
    (path := tmp_path / "a.h264").write_bytes(small + large)
    frames, problems = read(path)
    assert {frame.planes[0].shape for frame in frames} == {(64, 96)}
    assert problems[0].time == 2


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_is_not_followed(clip, tmp_path, server, name, text):
    shutil.copy(clip("plain.ts"), tmp_path / "other.ts")
    for target in ("other.ts", f"{server.url}/other.ts"):
        (tmp_path / name).write_text(text.format(target))
        with pytest.raises(InputError, match="not a video"):
            locate(tmp_path / name).open()
    assert server.requests == []


def test_a_reference_to_another_file_is_not_followed(clip, tmp_path):
    """Turn a MOV into a reference movie, whose frames lie in the file beside it."""
    data = bytearray(clip("plain.mov").read_bytes())
    (tmp_path / "other.mov").write_bytes(data)
    alias = bytearray(150)
    alias[50:60], alias[130:134] = b"\x09other.mov", struct.pack(">hh", 1, 1)
    alias += struct.pack(">hh", 2, 10) + b"/other.mov" + struct.pack(">hh", -1, 0)
    moov, entry = data.rindex(b"moov"), data.rindex(b"dref") + 12
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = data.index(box, moov) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + len(alias))
    data[entry : entry + 12] = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    start = data.index(b"mdat") + 4
    data[start : moov - 4] = bytes(moov - 4 - start)
    (path := tmp_path / "a.mov").write_bytes(data)
    with av.open(str(path), options={"enable_drefs": "1"}) as container:
        assert len(list(container.decode(video=0))) == 100
    with pytest.raises(InputError):
        locate(path).open()


@pytest.mark.parametrize(
    "name",
    ["concat:a.ts|b.ts", "pipe:0", "subfile,,start,0,end,0,,:a.ts", "%03d.ts", "a::b.ts", "-"],
)
def test_a_name_is_only_a_name(clip, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for decoy in ("a.ts", "b.ts", "001.ts"):
        write(tmp_path / decoy, [999])
    shutil.copy(clip("plain.ts"), tmp_path / name)
    assert numbers(name, exactly(2)) == [0, 99]
