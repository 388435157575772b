"""Footage of more than 8 bits keeps its type and its levels."""

import json
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
import zarr
from click.testing import CliRunner
from PIL import Image
from scipy import ndimage

import daskbgi
from daskbgi.cli.commands.estimate import command
from daskbgi.core.levels import LevelScale, thinned
from daskbgi.engine.outputs import encode_picture
from daskbgi.io.pictures import encode_image
from daskbgi.sources import read_levels

THERMAL = Path(__file__).parents[3] / "shared/data/faults/thermal-16-bit"
PIPELINE = """
output = "out"
timezone = "UTC"
[[source]]
root = "footage"
layout = "{camera}/%Y-%m-%d/%H%M%S.png"
"""


def scenery(rows=48, columns=64, channels=1):
    """Return a texture from 0 to 1."""
    noise = np.random.default_rng(1).random((rows, columns, channels))
    smooth = ndimage.gaussian_filter(noise, (1.2, 1.2, 0))
    return (smooth - smooth.min()) / np.ptp(smooth)


def footage(truth, thing, count=15):
    """Return frames in which a square at the level ``thing`` crosses, and where it is."""
    frames = np.repeat(truth[None], count, axis=0)
    masks = np.zeros(frames.shape[:3], bool)
    for number, mask in enumerate(masks):
        mask[16:32, 4 * number : 4 * number + 10] = True
    frames[masks] = thing
    return frames, masks


def thermal(**size):
    truth = (29_000 + 800 * scenery(**size)).astype(np.uint16)
    return truth, *footage(truth, 30_500)


@pytest.mark.parametrize(
    ("dtype", "black", "span"),
    [
        ("uint16", 100, 3400),
        ("uint16", 0, 50_000),
        (">u2", 29_000, 800),
        ("int8", -100, 180),
        ("int16", -2000, 3000),
        ("int32", -(2**30), 5000),
        ("uint32", 2**32 - 9000, 5000),
        ("int64", 0, 200),
        ("float16", 0, 0.9),
        ("float32", 293.15, 4),
        ("float64", 1e-9, 1e-10),
    ],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_every_type_comes_back_exactly(dtype, black, span, channels):
    truth = (black + span * scenery(channels=channels)).astype(dtype)
    result = daskbgi.estimate(footage(truth, black + 1.2 * span)[0], method="median")
    assert result.image.dtype.name == truth.dtype.name and result.image.shape == (48, 64, 3)
    assert (result.image == truth).all() and (result.variance == 0).all()
    assert result.as_uint8().dtype == np.uint8 and np.ptp(result.as_uint8()) > 120


@pytest.mark.parametrize("method", ["auto", "multipath", "mrf"])
def test_every_method_keeps_the_levels(method):
    truth, frames, _ = thermal()
    assert (daskbgi.estimate(frames, method=method).image == truth).mean() > 0.995


def test_noise_finer_than_8_bits_is_averaged_and_measured():
    truth = 60_000 * scenery() + 100
    frames = footage(truth, 0)[0] + np.random.default_rng(0).normal(0, 20, (15, 48, 64, 1))
    result = daskbgi.estimate(frames.clip(0).round().astype(np.uint16))
    assert np.abs(result.image - truth).mean() < 6  # 8 bits alone would be 64 levels off
    assert np.sqrt(result.variance.mean()) == pytest.approx(20, rel=0.2)


def test_one_wild_value_does_not_darken_floats():
    truth = scenery(channels=3).astype(np.float32)
    frames, _ = footage(truth, 0)
    frames[0, 3, 3, 0] = 1.6
    result = daskbgi.estimate(frames)
    assert (result.scale.black, result.scale.white) == (0, 1)
    assert np.abs(result.image - truth).mean() < 1e-4


def test_hot_pixels_and_a_glaring_thing_leave_the_scene_its_contrast():
    truth = (100 + 400 * scenery()).astype(np.uint16)
    truth[20, 30] = 50_000
    result = daskbgi.estimate(footage(truth, 65_535)[0], method="median")
    assert result.scale.white < 1500 and (result.image == truth).all()


def test_noise_is_not_stretched_without_end():
    frames = np.random.default_rng(0).normal(1000, 30, (7, 48, 64, 1))
    scale = LevelScale.of_type("uint16").fitted(list(map(thinned, frames)))
    assert scale.to_uint8(frames).std() == pytest.approx(3, rel=0.1)


def test_a_pixel_that_is_never_a_number_stays_so():
    truth = scenery().astype(np.float32)
    truth[2, 2] = np.nan
    frames, _ = footage(truth, 0)
    frames[4, 40:, :8], frames[5, 0, 0] = np.nan, np.inf
    image = daskbgi.estimate(frames, method="median").image
    assert np.array_equal(image[..., :1], truth, equal_nan=True)


@pytest.mark.slow
def test_a_shaking_camera_keeps_its_levels():
    wide = (29_000 + 800 * scenery(130, 170)).astype(np.uint16)
    shifts = [(5, 5)] * 6 + [(2, 7), (8, 3), (3, 2), (7, 8), (5, 1), (4, 9)]
    image = daskbgi.estimate(np.array([wide[r : r + 120, c : c + 160] for r, c in shifts])).image
    assert np.abs(image - wide[5:125, 5:165].astype(int)).mean() < 0.5


def estimate_to(*arguments):
    done = CliRunner().invoke(command, [*map(str, arguments), "--method", "median"])
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_16_bit_files_give_a_16_bit_file(tmp_path, suffix, channels):
    truth, frames, _ = thermal(channels=channels)
    for number, frame in enumerate(frames):
        (tmp_path / f"{number}{suffix}").write_bytes(encode_image(frame.squeeze(), suffix))
    estimate_to(tmp_path, "-o", output := tmp_path / f"empty{suffix}")
    levels = read_levels(output)
    assert levels.dtype == np.uint16 and np.array_equal(levels, truth)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_16_bit_colour_from_another_program_is_read_whole(tmp_path, suffix):
    cv2 = pytest.importorskip("cv2")
    truth = thermal(channels=3)[0]
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), truth[..., ::-1])  # the TIFF is LZW
    assert np.array_equal(read_levels(path), truth)
    ours = np.frombuffer(encode_image(truth, ".png"), np.uint8)
    assert np.array_equal(cv2.imdecode(ours, cv2.IMREAD_UNCHANGED)[..., ::-1], truth)


@pytest.mark.parametrize(("mark", "channels"), [(b"P5", 1), (b"P6", 3)])
def test_a_12_bit_pnm_keeps_its_counts(tmp_path, mark, channels):
    truth = (4095 * scenery(channels=channels)).astype(">u2")
    (tmp_path / "a.pnm").write_bytes(mark + b"\n# a camera\n64 48\n4095\n" + truth.tobytes())
    assert np.array_equal(read_levels(tmp_path / "a.pnm"), truth)


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
def test_a_tiff_stack_keeps_its_type_and_other_formats_say_that_they_cannot(tmp_path, dtype):
    truth = (900 * scenery()[..., 0] - 300).astype(dtype)
    tifffile.imwrite(stack := tmp_path / "a.tif", footage(truth, 900)[0])
    assert "8 bits" not in estimate_to(stack, "-o", tmp_path / "b.tif", "--states", tmp_path / "s")
    for name in ("b.tif", "s/state-0-deep.tif"):
        image = tifffile.imread(tmp_path / name)
        assert image.dtype == dtype and np.array_equal(image, truth)
    assert "8 bits" in estimate_to(stack, "-o", tmp_path / "b.png", "--report", tmp_path / "r.html")
    shown = np.asarray(Image.open(tmp_path / "b.png"))
    assert np.corrcoef(shown[..., 0].ravel(), truth.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("form", ["gray12le", "gray16le"])
def test_grey_video_keeps_its_levels(tmp_path, form):
    truth = (200 + 900 * scenery()).astype(np.uint16)
    with av.open(tmp_path / "a.mkv", "w") as file:
        stream = file.add_stream("ffv1", 25, width=64, height=48, pix_fmt=form)
        for levels in footage(truth, 2000)[0]:
            frame = av.VideoFrame(64, 48, form)
            frame.planes[0].update(levels.tobytes())
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    assert (daskbgi.estimate(tmp_path / "a.mkv", method="median").image == truth).all()


def test_the_middle_still_decides_the_depth_and_others_are_scaled_to_it(tmp_path):
    truth = (255 * scenery()[..., 0]).astype(np.uint8)
    for number, levels in enumerate([truth, truth * np.uint16(257), np.dstack([truth] * 3)]):
        Image.fromarray(levels).save(tmp_path / f"{number}.png")
    assert (daskbgi.estimate(tmp_path).image == truth[..., None] * np.uint16(257)).all()


def test_a_store_keeps_the_depth(tmp_path):
    truth, frames, _ = thermal()
    daskbgi.ingest(frames, store := tmp_path / "a.zarr")
    group = zarr.open(store, mode="r")
    assert group.attrs["daskbgi"]["format_version"] == 2
    assert group["frames"].dtype == np.uint16 and np.array_equal(group["frames"][:], frames)
    assert (daskbgi.estimate(store, method="median").image == truth).all()


@pytest.mark.parametrize("model", ["auto", "gaussian"])
@pytest.mark.parametrize("given", ["nothing", "deep", "8 bits"])
def test_masks_are_right_with_any_background(given, model):
    truth, frames, masks = thermal()
    shallow = (255 * scenery()).astype(np.uint8)
    background = {"nothing": None, "deep": truth, "8 bits": shallow}[given]
    found = np.array(list(daskbgi.foreground(frames, background=background, model=model)))
    assert (found & masks).sum() / (found | masks).sum() > 0.9


def test_scores_see_errors_in_a_narrow_range():
    truth, frames, masks = thermal()
    assert daskbgi.evaluate(truth, truth)["age"] == 0
    assert daskbgi.evaluate(frames[0], truth)["peps"] == pytest.approx(masks[0].mean(), rel=0.05)
    shallow = (255 * scenery()).round().astype(np.uint8)
    for pair in [(frames[0], shallow), (shallow, frames[0])]:
        assert daskbgi.evaluate(*pair)["peps"] == pytest.approx(masks[0].mean(), rel=0.05)
    assert daskbgi.evaluate(shallow / 255, shallow * np.uint16(257))["age"] == 0


@pytest.mark.slow
def test_a_nightly_run_keeps_the_depth_beside_its_8_bit_pictures(tmp_path):
    truth, frames, _ = thermal()
    for day in ("2025-03-09", "2025-03-10"):
        (folder := tmp_path / "footage/barn" / day).mkdir(parents=True)
        for number, frame in enumerate(frames):
            Image.fromarray(frame[..., 0]).save(folder / f"12{number:02}00.png")
    (pipeline := tmp_path / "p.toml").write_text(PIPELINE)
    assert daskbgi.run(pipeline, start="2025-03-09", end="2025-03-10").ok
    day = tmp_path / "out/barn/2025-03-10"
    assert (tifffile.imread(day / "background-deep.tif") == truth[..., 0]).mean() > 0.995
    scale = LevelScale(**json.loads((day / "result.json").read_text())["levels"])
    for picture in (day / "background.png", day.parent / "latest.png"):
        shown = np.asarray(Image.open(picture))
        assert np.abs(scale.to_levels(shown) - truth).mean() < scale.step


@pytest.mark.slow
@pytest.mark.skipif(not THERMAL.exists(), reason="needs the shared footage")
def test_a_resting_warm_body_is_removed_from_thermal_footage():
    result = daskbgi.estimate(THERMAL / "input")
    error = np.abs(result.image - read_levels(THERMAL / "truth16.png").astype(int))
    assert error.mean() < 2 and error.max() < 60
    assert encode_picture(result, ".png")[24] == 16
