"""What is footage and what only lies beside it: litter, and the outputs of earlier runs."""

import shutil

import fsspec
import numpy as np
import pytest

import daskbgi
from daskbgi.io.pictures import write_image
from daskbgi.sources import locate
from daskbgi.sources.own import is_own
from tests.sources.making import numbered, numbers, read, save, scene


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp", "float.tif"])
def test_every_picture_written_is_known_again(tmp_path, name):
    write_image(tmp_path / name, scene().astype(np.float32 if "float" in name else np.uint8))
    assert is_own(str(tmp_path / name))


@pytest.mark.parametrize("name", ["bg.png", "bg.jpg", "bg.tif", "bg.webp"])
@pytest.mark.parametrize("inner", ["", "monday"])
def test_an_output_among_the_stills_is_not_read_back(tmp_path, inner, name):
    save(tmp_path / inner, [f"IMG_20250309_{hour:02}0000.jpg" for hour in range(3)])
    write_image(tmp_path / name, numbered(99))
    assert numbers(tmp_path) == numbers(tmp_path / "**/*.*") == [0, 1, 2]
    assert numbers(tmp_path, start="2025-03-09 01:00") == [1, 2]
    fsspec.filesystem("memory").put(f"{tmp_path}/", f"/{tmp_path.name}", recursive=True)
    assert numbers(f"memory://{tmp_path.name}") == [0, 1, 2]


@pytest.mark.parametrize("name", ["masks.mkv", "masks.avi", "masks.mp4"])
def test_masks_beside_their_video_are_not_read_back(clip, tmp_path, name):
    video = shutil.copy(clip(), tmp_path)
    daskbgi.foreground(tmp_path, tmp_path / name, background=scene())
    assert locate(tmp_path).locations == [video]


def test_an_output_named_like_the_stills_is_not_read_back(tmp_path):
    write_image(save(tmp_path, ["door1.png", "door2.png"]) / "door.png", numbered(99))
    assert numbers(tmp_path) == [0, 1]


def test_outputs_with_nothing_beside_them_are_the_footage(tmp_path):
    write_image(tmp_path / "monday.png", numbered(99))
    write_image(tmp_path / "tuesday.png", numbered(99))
    assert numbers(tmp_path) == [99, 99]


def test_litter_that_a_shell_names_is_skipped(tmp_path):
    save(tmp_path, ["1.png", "2.png"])
    (tmp_path / "Thumbs.db").write_bytes(b"litter")
    write_image(tmp_path / "bg.png", numbered(99))
    frames, problems = read(sorted(tmp_path.iterdir()))
    assert len(frames) == 2
    assert [problem.source.rpartition("/")[2] for problem in problems] == ["Thumbs.db", "bg.png"]


def test_a_users_own_snapshots_are_no_litter(tmp_path):
    save(tmp_path / "a", ["snapshot-1.jpg", "snapshot-2.jpg", "snapshot-48x64.jpg", "snapshot.jpg"])
    assert numbers(tmp_path / "a") == [0, 1]
    assert numbers(tmp_path / "*/snapshot.jpg") == [3]
