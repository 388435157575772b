"""fsspec URLs, on a web server on loopback and in memory."""

import shutil
from pathlib import Path

import fsspec
import imageio.v3 as iio
import numpy as np
import pytest

import daskbgi
from daskbgi.core.errors import InputError, SetupError
from daskbgi.sources import locate, read_image
from tests.sources.making import exactly, numbered, numbers, read, write


def test_only_the_bytes_needed_are_fetched(tmp_path, server):
    noise = np.random.default_rng(0).integers(0, 256, (10, 96, 128, 3), np.uint8)
    path = write(tmp_path / "a.mp4", [noise[n % 10] for n in range(400)], preset="ultrafast", gop=2)
    assert len(read(f"{server.url}/a.mp4", 5)[0]) == 5
    assert server.sent < path.stat().st_size / 4


@pytest.mark.parametrize("status", [200, 206], ids=["no ranges", "ranges"])
@pytest.mark.parametrize("name", ["plain.mp4", "plain.ts"])
def test_a_url_gives_the_frames_of_the_file(clip, tmp_path, server, name, status):
    shutil.copy(clip(name), tmp_path)
    server.status = status
    assert numbers(f"{server.url}/{name}?token=abc", exactly(4)) == [0, 33, 66, 99]


def test_a_failing_server_is_not_taken_for_damage(clip, tmp_path, server):
    shutil.copy(clip(), tmp_path)
    job = locate(f"{server.url}/plain.mp4").open().plan(exactly(2))[0]
    server.status = 503
    with pytest.raises(InputError, match=r"plain\.mp4: 503"):
        list(job.read(*job.args))


def test_secrets_in_a_url_stay_out_of_messages(server):
    with pytest.raises(InputError, match=r"gone\.mp4: no such file") as caught:
        locate(server.url.replace("//", "//me:hunter2@") + "/gone.mp4?signature=hunter2")
    assert "hunter2" not in str(caught.value)


def test_remote_folders_and_globs_are_listed(clip, tmp_path):
    memory, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    for number in (10, 9):
        png = iio.imwrite("<bytes>", numbered(number), extension=".png")
        memory.pipe(f"{root}/stills [1]/{number}.PNG", png)
        memory.pipe(f"{root}/day/{number}/a.mp4", clip().read_bytes())
    memory.pipe(f"{root}/stills [1]/._9.png", b"litter")
    assert numbers(f"{root}/stills [1]") == numbers(f"{root}/s*/*.png") == [9, 10]
    assert locate(f"{root}/day/").locations == [f"{root}/day/9/a.mp4", f"{root}/day/10/a.mp4"]
    assert numbers(f"{root}/day", exactly(2)) == [0, 99]
    assert (read_image(f"{root}/stills [1]/9.PNG") == numbered(9)).all()
    with pytest.raises(InputError, match="no such file"):
        locate(f"{root}/night")


def test_a_missing_s3fs_is_named(monkeypatch):
    def without_s3fs(url):
        raise ImportError("Install s3fs to access S3")

    monkeypatch.setattr(fsspec.core, "strip_protocol", without_s3fs)
    with pytest.raises(SetupError, match="install s3fs"):
        locate("s3://bucket/a.mp4")


def test_a_server_without_ranges_sends_the_file_once(clip, tmp_path, server):
    size = Path(shutil.copy(clip(), tmp_path)).stat().st_size
    server.status = 200
    daskbgi.estimate(f"{server.url}/plain.mp4", method="median", samples=20, scheduler="threads")
    assert server.sent == size


@pytest.mark.parametrize("status", [401, 403])
def test_a_server_that_withholds_a_file_is_not_taken_for_damage(clip, tmp_path, server, status):
    shutil.copy(clip(), tmp_path)
    job = locate(f"{server.url}/plain.mp4").open().plan(exactly(2))[0]
    server.status = status
    with pytest.raises(InputError, match=r"cannot read .*plain\.mp4"):
        list(job.read(*job.args))
