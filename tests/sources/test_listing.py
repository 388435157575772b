"""What is footage and what only lies beside it: litter, and the outputs of earlier runs."""

import os
import shutil

import fsspec
import numpy as np
import pytest
from click.testing import CliRunner

import daskbgi
from daskbgi.cli import main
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


@pytest.mark.parametrize("stray", ["lastsnap.jpg", "preview.jpg", "ROI.bmp"])
@pytest.mark.parametrize("remote", [False, True])
def test_a_stray_picture_does_not_hide_the_footage_in_the_folders(clip, tmp_path, stray, remote):
    save(tmp_path / "stills/input", ["1.png", "2.png", "3.png"])
    save(tmp_path / "stills/groundtruth", ["1.png", "2.png", "3.png"])
    (tmp_path / "video/monday").mkdir(parents=True)
    shutil.copy(clip(), tmp_path / "video/monday")
    for kind, count, named in (("stills", 3, [stray, "groundtruth"]), ("video", 100, [stray])):
        folder = save(tmp_path / kind, [stray])
        if remote:
            fsspec.filesystem("memory").put(f"{folder}/", str(folder), recursive=True)
        frames, problems = read(f"memory://{folder}" if remote else folder)
        assert len(frames) == count
        assert [problem.source.rpartition("/")[2] for problem in problems] == named


def test_photos_win_over_their_thumbnails_and_a_days_videos_over_an_export(clip, tmp_path):
    for folder in ("", "small", "medium", "large"):
        save(tmp_path / "photos" / folder, ["1.png", "2.png", "3.png"])
    assert len(locate(tmp_path / "photos").locations) == 3
    for name in ["export.mp4", *(f"monday/{hour}.mp4" for hour in range(24))]:
        (tmp_path / "videos" / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(clip(), tmp_path / "videos" / name)
    assert len(locate(tmp_path / "videos").locations) == 24


def test_motions_link_does_not_take_the_times_from_its_pictures(tmp_path):
    save(tmp_path, [f"01-20250309{hour:02}0000-00.jpg" for hour in range(3)] + ["lastsnap.jpg"])
    frames, problems = read(tmp_path)
    assert [frame.time for frame in frames] == [0, 3600, 7200]
    assert problems[0].source.endswith("lastsnap.jpg")


@pytest.mark.parametrize("pattern", ["", "**/*.png", "**"])
def test_loops_of_links_change_nothing(tmp_path, pattern):
    save(tmp_path / "other camera", ["9.png"])
    folder = save(tmp_path / "door/monday", ["1.png", "2.png"])
    for name, target in {
        "up": "..",
        "top": "../..",
        "here": ".",
        "self": "self",
        "3.png": "3.png",
    }.items():
        (folder / name).symlink_to(target)
    assert numbers(tmp_path / "door" / pattern) == [0, 1]


def test_a_glob_follows_a_link_to_another_disk(tmp_path):
    save(tmp_path / "door/monday", ["1.png"])
    (tmp_path / "door/tuesday").symlink_to(save(tmp_path / "disk", ["1.png", "2.png"]))
    assert len(locate(tmp_path / "door/**/*.png").locations) == 3


@pytest.mark.parametrize("mine", [True, False], ids=["the user's", "earlier states"])
def test_states_never_replace_an_input(tmp_path, mine):
    for number, name in enumerate(names := ["state-0.png", "state-1.png", "state-2.png"]):
        save(tmp_path, [name]) if mine else write_image(tmp_path / name, numbered(number))
    before = [(tmp_path / name).read_bytes() for name in names]
    arguments = ["estimate", tmp_path, "-o", tmp_path / "a.png", "--states", tmp_path]
    done = CliRunner().invoke(main, list(map(str, arguments)))
    assert (done.exit_code, "cannot write the states" in done.stderr) == (2, True)
    assert [(tmp_path / name).read_bytes() for name in names] == before
