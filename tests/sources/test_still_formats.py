"""Stacks with axes, rarer formats, times in tags, and what opening a still leaves behind."""

import logging
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, GifImagePlugin, Image, ImageOps

import daskbgi
from daskbgi.core.errors import SetupError
from daskbgi.sources import locate, read_image
from daskbgi.sources.stills import images
from tests.sources.making import numbered, numbers, photograph, read, scene

GREY = scene()[..., 1]
MOMENTS = np.stack([numbered(number) for number in range(9)])
PLANES = np.moveaxis(MOMENTS, -1, 1)


@pytest.mark.parametrize(
    ("pixels", "axes", "options"),
    [
        (PLANES, "TCYX", {"imagej": True}),
        (PLANES, "ZCYX", {"imagej": True}),
        (PLANES, "TCYX", {"imagej": True, "truncate": True}),
        (PLANES, "TCYX", {"imagej": True, "compression": "zlib"}),
        (PLANES * np.uint16(257), "TCYX", {"imagej": True, "byteorder": ">"}),
        (MOMENTS, "TYXS", {"imagej": True}),
        (PLANES, "TCYX", {"ome": True, "photometric": "minisblack"}),
        (PLANES.swapaxes(0, 1), "CTYX", {"ome": True, "photometric": "minisblack"}),
        (PLANES, "TCYX", {"photometric": "minisblack"}),
        (PLANES * np.uint16(257), "TSYX", {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_the_channels_of_a_stack_are_colours_and_not_moments(tmp_path, pixels, axes, options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, metadata={"axes": axes}, **options)
    frames, problems = read(tmp_path)
    assert problems == []
    assert np.array_equal([frame.rgb() for frame in frames], MOMENTS)


def test_the_channels_of_a_stack_that_only_pillow_decodes(tmp_path):
    first, *rest = map(Image.fromarray, PLANES.reshape(-1, *GREY.shape))
    about = "ImageJ=1.54\nimages=27\nchannels=3\nframes=9\nhyperstack=true\n"
    options = {"compression": "tiff_lzw", "description": about}
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, **options)
    assert np.array_equal([frame.rgb() for frame in read(tmp_path)[0]], MOMENTS)


def test_two_channels_are_red_and_green(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PLANES[:, :2], imagej=True, metadata={"axes": "TCYX"})
    assert (read(tmp_path)[0][4].rgb() == MOMENTS[4] * [1, 1, 0]).all()


def test_a_stack_saved_without_axes_is_moments(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PLANES[:, 0], imagej=True)
    assert numbers(tmp_path) == list(range(9))


def test_a_real_three_channel_series(real_data):
    case = real_data / "faults/three-channels"
    image = daskbgi.estimate(case / "input.tif", method="median").image
    assert np.abs(image.astype(int) - read_image(case / "truth.png")).mean() < 3


@pytest.mark.parametrize("alpha", ["assocalpha", "unassalpha", "unspecified"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_a_grey_tiff_with_alpha(tmp_path, alpha, scale):
    pixels = np.dstack([GREY, np.full_like(GREY, 255)]) * scale
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="minisblack", extrasamples=[alpha])
    assert (read(tmp_path)[0][0].rgb() == GREY[..., None]).all()


@pytest.mark.parametrize(
    ("name", "pixels", "expected"),
    [
        ("a.j2k", scene(), scene()),
        ("a.pbm", GREY > 99, (GREY > 99)[..., None] * 255),
        ("a.pgm", GREY * np.uint16(257), GREY[..., None]),
    ],
    ids=["j2k", "pbm", "pgm"],
)
def test_rarer_formats(tmp_path, name, pixels, expected):
    Image.fromarray(pixels).save(tmp_path / name)
    assert (read(tmp_path)[0][0].rgb() == expected).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [("a.png", "P", {}), ("a.tif", "L", {}), ("a.tif", "RGB", {"compression": "tiff_lzw"})],
)
def test_every_orientation(tmp_path, orientation, name, mode, options):
    picture = Image.fromarray(numbered(5)).convert(mode)
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    picture.save(tmp_path / name, exif=picture.getexif(), **options)
    expected = ImageOps.exif_transpose(picture).convert("RGB")
    assert np.array_equal(read_image(tmp_path / name), expected)


@pytest.fixture
def heic(tmp_path):
    """A photo as phones save it: in tiles, and beside another picture."""
    heif = pytest.importorskip("pillow_heif")
    photo = heif.from_pillow(Image.new("L", (64, 64)))
    photo.add_from_pillow(Image.fromarray(scene(128, 192)))
    photo.save(tmp_path / "IMG_1.HEIC", quality=95, chroma=444, primary_index=1, tile_size=64)
    return tmp_path / "IMG_1.HEIC"


def test_a_heic_photo_gives_its_whole_main_picture(heic):
    (frame,), _ = read(heic.parent)
    assert np.abs(frame.rgb().astype(int) - scene(128, 192)).mean() < 2


def test_a_heic_photo_without_the_extra_is_refused(heic, monkeypatch):
    monkeypatch.setattr(images, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"IMG_1\.HEIC is a HEIC photo.*daskbgi\[heic\]"):
        read(heic)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_stills_without_times_in_their_names_go_by_their_tags(tmp_path, in_madrid, suffix):
    if suffix == "heic":
        pytest.importorskip("pillow_heif").register_heif_opener()
    for name, hour in (("9998", 8), ("9999", 9), ("0001", 10), ("0002", 11)):
        photograph(tmp_path / f"IMG_{name}.{suffix}", numbered(hour), f"2025:03:09 {hour:02}:00:00")
    (tmp_path / f"IMG_0000.{suffix}").write_bytes(b"damaged")
    assert locate(tmp_path).open().begins == datetime.fromisoformat("2025-03-09T08:00+01:00")
    (tmp_path / f"IMG_0000.{suffix}").unlink()
    assert numbers(tmp_path) == [8, 9, 10, 11]
    assert numbers(tmp_path, start="2025-03-09 09:00", end="2025-03-09T09:30Z") == [9, 10]


def test_the_zone_in_a_tag_counts_and_an_unset_clock_does_not(tmp_path, in_madrid):
    photograph(tmp_path / "a/1.jpg", scene(), "2025:03:09 08:00:00", "-05:00")
    assert locate(tmp_path / "a").open().begins.isoformat() == "2025-03-09T08:00:00-05:00"
    photograph(tmp_path / "b/1.jpg", scene(), "0000:00:00 00:00:00")
    assert locate(tmp_path / "b").open().begins is None


def test_opening_stills_leaves_the_settings_of_the_process(tmp_path):
    def settings():
        logger = logging.getLogger("tifffile")
        return list(warnings.filters), list(logger.filters), GifImagePlugin.LOADING_STRATEGY

    paths = [tmp_path / name for name in ("a.gif", "a.tif", "a.jpg")]
    for path in paths:
        Image.fromarray(scene()).save(path)
    before = settings()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read_image, paths * 8))
    assert settings() == before


@pytest.mark.slow
def test_libtiff_speaks_again_afterwards(tmp_path):
    Image.fromarray(scene()).save(path := tmp_path / "a.tif", compression="tiff_lzw")
    with path.open("r+b") as file:
        file.seek(100)
        file.write(b"\xff" * 100)
    program = """if True:
        import sys, contextlib, PIL.Image, daskbgi.sources
        with contextlib.suppress(Exception):
            daskbgi.sources.read_image(sys.argv[1])
        print("mark", file=sys.stderr, flush=True)
        with contextlib.suppress(OSError):
            PIL.Image.open(sys.argv[1]).load()"""
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    ours, theirs = done.stderr.split("mark\n")
    assert (ours, bool(theirs)) == ("", True)


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"compression": "zlib"}])
@given(changes=st.lists(st.tuples(st.integers(-1500, 400), st.integers(0, 255)), max_size=3))
def test_a_damaged_stack_is_read_or_refused(tmp_path_factory, options, changes):
    path = tmp_path_factory.getbasetemp() / "damaged.tif"
    tifffile.imwrite(
        path, PLANES[:3], photometric="minisblack", metadata={"axes": "TCYX"}, **options
    )
    data = bytearray(path.read_bytes())
    for position, value in changes:
        data[position] = value
    path.write_bytes(data)
    try:
        frames, problems = read(path, 4)
    except daskbgi.InputError as error:
        assert "damaged.tif" in str(error)
    else:
        assert frames or problems
