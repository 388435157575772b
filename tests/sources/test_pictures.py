"""From each form of input all the way to the background."""

import numpy as np
import pytest
from PIL import Image

import daskbgi
from daskbgi.core.errors import InputError
from tests.sources.making import read, write

ROWS, COLUMNS = np.mgrid[:64, :96]
EMPTY = np.dstack(
    [60 + COLUMNS, 128 + 50 * np.sin(ROWS / 5) * np.cos(COLUMNS / 7), 200 - 2 * ROWS]
).astype(np.uint8)
WALK = np.stack([EMPTY] * 40)
for step, frame in enumerate(WALK):
    frame[20:44, 2 * step : 2 * step + 12] = 20


def stills(folder):
    for number, image in enumerate(WALK):
        Image.fromarray(image).save(folder / f"{number}.png")
    return folder


def segments(folder):
    for first in range(0, 40, 10):
        write(folder / f"{first}.ts", WALK[first : first + 10])
    (folder / "15.ts").touch()
    return folder


def damaged(folder):
    data = bytearray(write(folder / "a.mkv", WALK, gop=5).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 300] = bytes(300)
    (folder / "a.mkv").write_bytes(data[:-500])
    return folder


def video(name, frames=WALK, **options):
    return pytest.param(lambda folder: write(folder / name, frames, gop=10, **options), id=name)


@pytest.mark.parametrize(
    "make",
    [
        video("a.mp4"),
        video("a.h264"),
        video("a.ts", codec="libx265"),
        video("a.avi", codec="mjpeg", form="yuvj422p"),
        video("a.mpg", codec="mpeg2video"),
        video("deep.mkv", form="yuv420p10le", matrix="ITU709", tags={"colorspace": 1}),
        video("phone.mov", np.ascontiguousarray(np.rot90(WALK, -1, (1, 2))), rotation=90),
        stills,
        segments,
        damaged,
        pytest.param(lambda folder: WALK / 255, id="floats"),
    ],
)
def test_each_form_of_input_gives_the_same_picture(tmp_path, make):
    error = daskbgi.estimate(make(tmp_path)).as_uint8() - EMPTY.astype(float)
    assert np.abs(error).mean() < 2.5
    assert np.abs(error).max() < 20
    assert abs(error.mean()) < 0.6


def test_the_commonest_frame_size_is_kept(tmp_path):
    write(tmp_path / "1.mp4", WALK[:5, :32, :48].copy())
    write(tmp_path / "2.mp4", WALK)
    result = daskbgi.estimate(tmp_path, method="median", samples="all")
    assert result.image.shape == EMPTY.shape
    assert any("5 of 45" in warning for warning in result.info["warnings"])


def test_nothing_readable_is_an_error_that_names_the_input(tmp_path):
    for name in ("1.mp4", "2.mp4"):
        (tmp_path / name).write_bytes(b"garbage")
    with pytest.raises(InputError, match=str(tmp_path)):
        daskbgi.estimate(tmp_path)


def test_every_real_container_is_sampled_from_end_to_end(real_data):
    for path in sorted((real_data / "containers").iterdir()):
        frames, problems = read(path, 4)
        assert (len(frames), problems) == (4, []), path.name
        assert [frame.place for frame in frames] == pytest.approx(np.linspace(0, 1, 4), abs=0.17)
