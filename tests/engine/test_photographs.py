"""Hand-held photos come out sharp to the corners, and keep their tags."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms
from scipy import ndimage
from scipy.spatial.transform import Rotation

import daskbgi
from daskbgi.core.tags import Tags, density_of
from daskbgi.engine.outputs import encode_picture
from daskbgi.io.pictures import encode_image
from daskbgi.scene import Scene, register
from daskbgi.scene.registration import perspective
from daskbgi.scene.registration.warping import IDENTITY, covered, project, warp
from daskbgi.sources.own import is_own

HAND_HELD = Path(__file__).parents[3] / "shared/data/faults/hand-held"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TAG = ExifTags.Base


def turned(degrees, rows, columns):
    """Return the map of a camera with a lens of 64 degrees that is turned about its three axes."""
    lens = np.array([[0.8 * columns, 0, rows / 2], [0, 0.8 * columns, columns / 2], [0, 0, 1]])
    return lens @ Rotation.from_rotvec(degrees, degrees=True).as_matrix() @ np.linalg.inv(lens)


def photos(wildness=1, rows=360, columns=480, margin=140):
    """Return the empty scene, and seven grey photos of it with a passer-by."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((3, rows + 2 * margin, columns + 2 * margin))
    world = sum(s * ndimage.gaussian_filter(n, s) for n, s in zip(noise, (1.2, 4, 10), strict=True))
    world = (128 + 70 * world).clip(0, 255)
    centres = np.vstack([np.indices((rows, columns)).reshape(2, -1) + 0.5, [1] * rows * columns])
    turns, frames = np.array([(1.5, 1, 0.5), (-1, 2, -0.7), (0.5, -1.5, -1)]), []
    for number, turn in enumerate([(0, 0, 0), *turns, *-turns]):
        places = project(turned(np.multiply(turn, wildness), rows, columns), centres) + margin - 0.5
        frames.append(ndimage.map_coordinates(world, places).reshape(rows, columns))
        frames[-1][150:300, 20 + 60 * number : 60 + 60 * number] = 10
    return world[margin:-margin, margin:-margin], np.clip(frames, 0, 255)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "dtype"), [("auto", "u1"), ("median", "u1"), ("auto", "u2")])
def test_corners_and_borders_are_right(method, dtype):
    truth, frames = photos()
    gain = 1 if dtype == "u1" else 16
    image = daskbgi.estimate((gain * frames).round().astype(dtype), method=method).image
    error = np.abs(image[..., 0] / gain - truth)
    corners = [error[rows, columns] for rows in ends(40) for columns in ends(40)]
    borders = [error[rows] for rows in ends(5)] + [error[:, columns] for columns in ends(5)]
    assert max(part.mean() for part in corners + borders) < 2.5
    assert (error > 20).mean() < 0.001


@pytest.mark.slow
def test_photos_that_are_turned_far_are_found():
    truth, frames = photos((2, 2, 7))
    result = daskbgi.estimate(frames.round().astype(np.uint8))
    assert np.abs(result.image[..., 0] - truth).mean() < 2.5


def test_a_thing_that_moves_before_a_plain_wall_is_not_taken_for_the_scenery():
    thing = np.random.default_rng(0).integers(0, 255, (20, 16), np.uint8).repeat(3, 0).repeat(3, 1)
    frames = np.full((7, 120, 240), 90, np.uint8)
    for number, frame in enumerate(frames):
        frame[30:90, 30 * number : 30 * number + 48] = thing
    assert (daskbgi.estimate(frames, method="median").image == 90).all()


def ends(count):
    return slice(count), slice(-count, None)


@pytest.mark.slow
@pytest.mark.skipif(not HAND_HELD.exists(), reason="needs the shared footage")
def test_a_street_without_a_tripod():
    scores = daskbgi.evaluate(daskbgi.estimate(HAND_HELD / "input"), HAND_HELD / "truth.png")
    assert scores["peps"] < 0.002


def grid_of_patches():
    centres = perspective.centres_of(perspective.starts(300, 32), 400, 32)
    return centres, np.c_[centres, np.ones(len(centres))].T


def test_perspective_is_found_in_spite_of_a_moving_crowd():
    rng, (centres, points) = np.random.default_rng(0), grid_of_patches()
    true = turned((0.3, -0.4, 0.2), 300, 400)
    shifts = project(true, points).T - centres + rng.normal(0, 0.1, centres.shape)
    crowd = rng.random(len(centres)) < 0.35
    shifts[crowd] = rng.uniform(-8, 8, (crowd.sum(), 2))
    found = perspective.correction(centres, shifts, (300, 400))
    assert np.abs(project(found, points) - project(true, points)).max() < 0.1


@pytest.mark.parametrize("noise", [0.1, 5, np.nan])
def test_a_map_that_is_not_clear_is_left_alone(noise):
    centres, _ = grid_of_patches()
    shifts = noise * np.random.default_rng(0).standard_normal(centres.shape)
    assert np.array_equal(perspective.correction(centres, shifts, (300, 400)), np.eye(3))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.tuples(*[st.floats(-8, 8)] * 3))
def test_warping_and_coverage_follow_a_perspective_map(degrees):
    matrix, size = turned(degrees, 30, 40), np.array([[30], [40]])
    centres = np.indices((30, 40)) + 0.5
    places = project(matrix, np.vstack([centres.reshape(2, -1), np.ones(1200)]))
    inside = np.minimum(places, size - places).min(axis=0)
    clear = np.abs(inside) > 1e-6
    assert (covered(matrix[None], (30, 40), (30, 40)).ravel() == (inside > 0))[clear].all()
    for ramp, wanted in zip(centres.astype(np.float32), places, strict=True):
        assert np.abs(warp(ramp, matrix, (30, 40)).ravel() - wanted)[inside > 4].max() < 0.02


def test_a_border_is_borrowed_in_the_same_light_and_exposure():
    world = np.random.default_rng(0).integers(0, 100, (3, 24, 40), np.uint8)
    previews = np.array([2 * world[..., :32], 0 * world[..., :32], world[..., 8:]])
    warps = np.array([IDENTITY, IDENTITY, [[1, 0, 0], [0, 1, -8]]])
    gains = np.float32([[0.5] * 3, [1] * 3, [1] * 3])
    names = ["day", "night"]
    scene = Scene(np.array([0, 1, 0]), names, names, np.ones(3, bool), warps=warps, gains=gains)
    assert np.array_equal(register(previews, scene)[2], world[..., :32])


def series(folder, suffix, mode="RGB", orientation=1, **options):
    exif = Image.Exif()
    exif.update({TAG.Make: "Leica", TAG.Model: "M11", TAG.Orientation: orientation})
    exif[TAG.Copyright] = "© Zoë Łata".encode()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[1] = "N"
    for number in range(3):
        path = folder / f"{number}{suffix}"
        Image.new(mode, (32, 24), "grey").save(path, exif=exif, **options)
    return folder


def written(inputs, suffix):
    result = daskbgi.estimate(inputs, method="median")
    return Image.open(io.BytesIO(encode_picture(result, suffix)))


@pytest.mark.parametrize("output", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("given", [".jpg", ".png", ".tif"])
def test_the_profile_the_camera_and_the_copyright_are_kept(tmp_path, given, output):
    picture = written(series(tmp_path, given, icc_profile=PROFILE, dpi=(300, 150)), output)
    exif = picture.getexif()
    assert picture.info["icc_profile"] == PROFILE
    assert (exif[TAG.Make], exif[TAG.Model]) == ("Leica", "M11")
    assert exif[TAG.Copyright].encode("latin-1").decode() == "© Zoë Łata"
    assert ExifTags.IFD.GPSInfo not in exif
    if output != ".webp":  # which has no place for it
        assert picture.info["dpi"] == pytest.approx((300, 150), abs=0.1)


def test_the_aspect_turns_with_the_picture(tmp_path):
    picture = written(series(tmp_path, ".jpg", orientation=6, dpi=(300, 150)), ".jpg")
    assert (picture.size, picture.info["dpi"]) == ((24, 32), (150, 300))
    assert TAG.Orientation not in picture.getexif()


@pytest.mark.parametrize(
    ("ratio", "density"),
    [((1, 1), None), ((4, 3), (96, 72)), ((0, 1), None), ((np.nan, 1), None), ((1, 9999), None)],
)
def test_only_a_possible_aspect_is_kept(ratio, density):
    assert density_of(*ratio) == density


def test_the_profile_of_other_channels_is_left_out(tmp_path):
    profile = PROFILE[:16] + b"CMYK" + PROFILE[20:]
    folder = series(tmp_path, ".jpg", "CMYK", icc_profile=profile)
    assert "icc_profile" not in written(folder, ".png").info


def test_a_store_keeps_the_tags(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    daskbgi.ingest(series(folder, ".jpg", icc_profile=PROFILE, dpi=(300, 150)), tmp_path / "a.zarr")
    exif = {"Make": "Leica", "Model": "M11", "Copyright": "© Zoë Łata"}
    assert daskbgi.estimate(tmp_path / "a.zarr").tags == Tags(PROFILE, (300, 150), exif)


def test_a_video_s_wide_pixels_are_kept(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as file:
        stream = file.add_stream("libx264", 25, width=64, height=48)
        stream.codec_context.sample_aspect_ratio = Fraction(16, 11)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
        file.mux(stream.encode())
    across, down = written(tmp_path / "a.mp4", ".jpg").info["dpi"]
    assert Fraction(down, across) == Fraction(16, 11)


@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", "u1"), (".png", "u2"), (".jpg", "u1"), (".tif", "u2"), (".webp", "u1")],
)
def test_a_large_profile_does_not_hide_that_a_picture_is_an_output(tmp_path, suffix, dtype):
    rng = np.random.default_rng(0)
    tags = Tags(PROFILE + rng.bytes(60_000), None, {"LensModel": "35 mm"})
    path = tmp_path / f"a{suffix}"
    path.write_bytes(encode_image(rng.integers(0, 255, (99, 99, 3), dtype), suffix, tags))
    assert is_own(str(path))
    with Image.open(path) as picture:
        assert picture.info["icc_profile"] == tags.profile
