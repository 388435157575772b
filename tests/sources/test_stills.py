"""Folders and globs of images, and single images."""

import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.sampling import Request
from daskbgi.sources import locate, read_image
from tests.sources.making import exactly, number_of, numbered, numbers, read, save, scene


def test_a_folder_is_read_in_natural_order_without_its_litter(tmp_path):
    save(tmp_path, ["f1.png", "F2.JPG", "f9.Bmp", "f10.jpeg", "F11.TIF", "f100.webp"])
    for litter in ("Thumbs.db", "._f1.png", ".DS_Store", "notes.txt", "001-analyse.jpg"):
        (tmp_path / litter).write_bytes(b"litter")
    save(tmp_path / "masks", ["f3.png"])
    frames, problems = read(tmp_path)
    assert [number_of(frame) for frame in frames] == list(range(6))
    assert [one.reason for one in problems] == [
        "it has footage of its own: left out the files in its folders (1)"
    ]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 25)
    assert numbers(tmp_path / "*.jpg") == [1]


@pytest.mark.parametrize("pattern", ["", "*.png", "é [[]?].png"])
def test_brackets_spaces_and_accents_are_only_names(tmp_path, pattern):
    folder = save(tmp_path / "cámara [1] (50%)", ["é [1].png", "é [2].png"])
    assert numbers(folder / pattern) == [0, 1]
    assert numbers(folder / "é [2].png") == [1]


def test_paths_are_made_absolute_and_listed_once(tmp_path, monkeypatch):
    monkeypatch.chdir(save(tmp_path, ["1.png", "2.png"]))
    expected = [str(tmp_path / "1.png"), str(tmp_path / "2.png")]
    assert locate(["2.png", ".", f"file://{tmp_path}/1.png"]).locations == expected


def test_snapshots_beside_a_video_are_left_out_and_named(clip, tmp_path):
    shutil.copy(clip(), save(tmp_path, ["cover.jpg"]))
    frames, problems = read(tmp_path)
    assert len(frames) == 100
    assert "left out the stills (1)" in problems[0].reason


@pytest.mark.parametrize("name", ["", "*.png"])
def test_finding_nothing_is_an_error(tmp_path, name):
    with pytest.raises(InputError, match="no video or image was found"):
        locate(tmp_path / name)


@pytest.mark.parametrize(("inputs", "error"), [([], InputError), ("", InputError), (3, UsageError)])
def test_what_is_no_input_is_refused(inputs, error):
    with pytest.raises(error):
        locate(inputs)


def test_bursts_of_stills_follow_each_other(tmp_path):
    frames, _ = read(save(tmp_path, [f"{n}.png" for n in range(20)]), Request((0, 1), 0.5, 3))
    assert [number_of(frame) for frame in frames] == [0, 1, 2, 17, 18, 19]
    assert [frame.follows for frame in frames] == [False, True, True] * 2


def test_dated_stills_take_a_window_by_date(tmp_path, in_madrid):
    save(tmp_path, [f"IMG_20250309_{hour:02}0000.jpg" for hour in range(8)])
    frames, _ = read(tmp_path, start="2025-03-09 02:00", end="2025-03-09 04:30")
    assert [(number_of(f), f.time, f.place) for f in frames] == [
        (2, 7200, 0),
        (3, 10800, 0.5),
        (4, 14400, 1),
    ]


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied(tmp_path, name, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(numbered(5), turns)).save(tmp_path / name, exif=exif)
    assert locate(tmp_path).open().footage.columns == 96
    assert numbers(tmp_path) == [5]


GREY = scene()[..., 1]


@pytest.mark.parametrize(
    ("name", "picture", "expected"),
    [
        ("alpha.png", Image.fromarray(scene()).convert("RGBA"), scene()),
        ("cmyk.tif", Image.fromarray(scene()).convert("CMYK"), scene()),
        ("grey.png", Image.fromarray(GREY), GREY),
        ("grey-alpha.png", Image.fromarray(GREY).convert("LA"), GREY),
        ("palette.gif", Image.fromarray(GREY).convert("P"), GREY),
        ("deep.png", Image.fromarray(GREY * np.uint16(257)), GREY),
        ("deep.tif", Image.fromarray(GREY * np.uint16(257)), GREY),
        ("float.tif", Image.fromarray(GREY / np.float32(255)), GREY),
        ("bits.png", Image.fromarray(GREY > 99), (GREY > 99) * 255),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_pixel_gives_the_same_levels(tmp_path, name, picture, expected):
    picture.save(tmp_path / name)
    image = read_image(tmp_path / name)
    assert (image.dtype, image.shape) == (np.uint8, (64, 96, 3))
    assert (image == np.atleast_3d(expected)).all()
    assert (read(tmp_path)[0][0].rgb() == image).all()


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_the_pages_of_tiffs_are_frames(tmp_path, scale):
    for first in (0, 5):
        pages = np.stack([numbered(number) for number in range(first, first + 5)])
        tifffile.imwrite(tmp_path / f"{first}.tif", pages * scale, photometric="rgb")
    assert numbers(tmp_path / "5.tif") == [5, 6, 7, 8, 9]
    assert numbers(tmp_path, exactly(4)) == [0, 3, 6, 9]
    assert (read_image(tmp_path / "0.tif") == numbered(0)).all()


def test_bad_stills_are_named_and_neighbours_take_their_place(tmp_path):
    save(tmp_path, [f"{n}.jpg" for n in range(21)])
    (tmp_path / "0.jpg").write_bytes(b"")
    (tmp_path / "10.jpg").write_bytes((tmp_path / "10.jpg").read_bytes()[:1500])
    (tmp_path / "11.jpg").write_bytes(b"<html>")
    (tmp_path / "20.jpg").write_bytes(b"")
    frames, problems = read(tmp_path, exactly(3))
    assert [number_of(frame) for frame in frames] == [1, 9, 19]
    reasons = {p.source.rpartition("/")[2]: p.reason.split(":")[0] for p in problems}
    assert reasons == {
        "0.jpg": "the file is empty",
        "10.jpg": "damaged",
        "11.jpg": "not an image",
        "20.jpg": "the file is empty",
    }


def test_the_one_readable_still_among_many_is_found(tmp_path):
    for index in range(300):
        (tmp_path / f"{index}.png").touch()
    with pytest.raises(InputError, match="none of its 300 files is readable"):
        locate(tmp_path).open()
    assert len(read(save(tmp_path, ["177.png"]), 4)[0]) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [8200, 10_000, 100_000])
def test_a_decompression_bomb_is_refused_from_its_header(tmp_path, side):
    data = bytearray((save(tmp_path, ["a.png"]) / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.png: .*past the limit"):
        read_image(tmp_path / "a.png")


def test_libraries_say_nothing_about_bad_stills(tmp_path):
    picture = Image.fromarray(scene())
    picture.save(tmp_path / "1.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x05\0\x12\x01\x03\0")
    picture.save(tmp_path / "2.tif", compression="tiff_lzw")
    with (tmp_path / "2.tif").open("r+b") as file:
        file.seek(100)
        file.write(b"\xff" * 100)
    Image.new("1", (10_000, 10_000)).save(tmp_path / "3.png")
    command = [sys.executable, "-m", "daskbgi", "estimate", tmp_path, "-o", tmp_path / "out.png"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert [line[:16] for line in lines] == ["daskbgi: skipped"] * 2 + ["daskbgi: 100% of"]


def test_a_jpeg_with_a_hole_is_damaged(tmp_path):
    data = bytearray((save(tmp_path, ["a.jpg"]) / "a.jpg").read_bytes())
    data[1200:1712] = bytes(512)
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(InputError, match="a part of it is zeros"):
        read_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("options", [{"optimize": True}, {"comment": bytes(999)}])
def test_zeros_in_a_sound_jpeg_are_no_hole(tmp_path, options):
    Image.new("RGB", (640, 480), "grey").save(tmp_path / "a.jpg", **options)
    assert bytes(512) in (tmp_path / "a.jpg").read_bytes()
    assert (read_image(tmp_path / "a.jpg") == 128).all()


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_cut_tiff_gives_the_pages_before_the_cut(tmp_path):
    first, *rest = (Image.fromarray(numbered(number)) for number in range(10))
    first.save(path := tmp_path / "a.tif", save_all=True, append_images=rest)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 55 // 100])
    frames, problems = read(path)
    assert [number_of(frame) for frame in frames] == [0, 1, 2, 3, 4]
    assert problems[0].reason.startswith("damaged")


@pytest.mark.parametrize(
    ("pixels", "options", "reason"),
    [
        (np.uint8([[GREY] * 5] * 2), {"imagej": True, "metadata": {"axes": "TZYX"}}, "5 depths"),
        (np.uint8([[GREY] * 5] * 2), {"imagej": True, "metadata": {"axes": "TCYX"}}, "5 channels"),
    ],
)
def test_a_tiff_that_would_be_misread_is_refused(tmp_path, pixels, options, reason):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    with pytest.raises(InputError, match=reason):
        read(tmp_path)


def test_postscript_is_never_run(tmp_path):
    (tmp_path / "a.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    with pytest.raises(InputError, match="not an image"):
        read_image(tmp_path / "a.jpg")
