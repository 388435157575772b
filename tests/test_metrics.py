import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.metrics import structural_similarity
from skimage.transform import downscale_local_mean

from daskbgi import InputError, Result, UsageError, evaluate, synthetic
from daskbgi.cli import main
from daskbgi.io.pictures import write_image

PERFECT = {"age": 0, "eps": 0, "peps": 0, "ceps": 0, "pceps": 0, "auc": 0}
PERFECT |= {"psnr": 100, "ms_ssim": 1, "cqm": 100, "remnants": 0}


def flat(colour, size=(20, 30)):
    return np.full((*size, 3), colour, np.uint8)


def decibels(mean_square):
    return 10 * np.log10(255**2 / mean_square)


def test_a_wrong_rectangle():
    image = flat(100)
    image[5:10, 5:11] = 125
    scores = evaluate(image, flat(100))
    del scores["ms_ssim"]
    psnr = decibels(25**2 * 0.05)
    counts = {"age": 1.25, "eps": 30, "peps": 0.05, "ceps": 12, "pceps": 0.02}
    rest = {"auc": 0.05 * 10 / 16, "psnr": psnr, "cqm": 0.9449 * psnr + 0.0551 * 100}
    assert scores == pytest.approx(counts | rest | {"remnants": 0})


@pytest.mark.parametrize("level", [0, 7, 101, 234])
def test_an_error_is_more_than_20_levels(level):
    assert evaluate(flat(level + 20), flat(level))["eps"] == 0
    scores = evaluate(flat(level), flat(level + 21))
    assert (scores["eps"], scores["ceps"]) == (600, 18 * 28)


@pytest.mark.parametrize(
    "place, colour, share",
    [
        (np.s_[:, :30], (100, 100, 151), 0.5),  # the blurred edge passes 25 levels at its middle
        (np.s_[:, :30], 124, 0),
        (np.s_[20:24, 20:24], 180, 0),
        (np.s_[20, :], 200, 0),
    ],
    ids=["only blue", "faint", "a speck", "a thin line"],
)
def test_remnants_are_what_would_catch_the_eye(place, colour, share):
    image = flat(100, (40, 60))
    image[place] = colour
    assert evaluate(image, flat(100, (40, 60)))["remnants"] == share


def test_colours_are_weighed():
    scores = evaluate(flat((110, 120, 151)), flat(100))
    assert scores["age"] == pytest.approx(0.299 * 10 + 0.587 * 20 + 0.114 * 51)
    chroma = (decibels(10**2) + decibels(31**2)) / 2
    assert scores["cqm"] == pytest.approx(0.9449 * decibels(25**2) + 0.0551 * chroma)


def test_ms_ssim_of_flat_pictures_is_the_luminance_term_of_the_last_scale():
    c1 = 2.55**2
    expected = ((2 * 50 * 150 + c1) / (50**2 + 150**2 + c1)) ** 0.1333
    assert evaluate(flat(50), flat(150))["ms_ssim"] == pytest.approx(expected)


def test_ms_ssim_agrees_with_scikit_image_scale_by_scale():
    scene = synthetic.scene("noise", 0, (192, 208))
    a, b = (image[..., 1].astype(float) for image in (scene.frame(0), scene.truth))
    expected = 1
    for scale, weight in enumerate([0.0448, 0.2856, 0.3001, 0.2363, 0.1333]):
        # A huge K1 takes out the luminance term, which only the last scale has.
        expected *= (
            structural_similarity(
                *(downscale_local_mean(plane, 2**scale) for plane in (a, b)),
                data_range=255,
                gaussian_weights=True,
                use_sample_covariance=False,
                K1=0.01 if scale == 4 else 1e4,
            )
            ** weight
        )
    assert evaluate(a.astype("u1"), b.astype("u1"))["ms_ssim"] == pytest.approx(expected)


@given(arrays("u1", st.tuples(st.just(2), st.integers(1, 14), st.integers(1, 14), st.just(3))))
def test_scores_are_finite_symmetric_and_perfect_for_equal_pictures(pair):
    scores = evaluate(*pair)
    assert np.isfinite(list(scores.values())).all()
    assert scores == pytest.approx(evaluate(*pair[::-1]))
    assert evaluate(pair[0], pair[0]) == pytest.approx(PERFECT)


def test_the_nearest_truth_supplies_every_figure():
    spotted = flat(100)
    spotted[0] = 200
    assert evaluate(flat(100), flat(110), spotted) == evaluate(flat(100), spotted)


def test_results_paths_and_grey_arrays_are_alike(tmp_path):
    write_image(tmp_path / "truth.png", flat(90))
    result = Result(flat(100), np.ones((20, 30)), np.ones((20, 30, 3)))
    assert evaluate(result, tmp_path / "truth.png") == evaluate(flat(100)[..., 0], flat(90))


def test_wrong_use_is_named():
    with pytest.raises(InputError, match="the result is 30×20 but the truth is 9×8"):
        evaluate(flat(0), flat(0, (8, 9)))
    with pytest.raises(UsageError, match="truth"):
        evaluate(flat(0))


def test_the_command_prints_a_table_strict_json_or_one_line_of_error(tmp_path):
    a, b, missing = (str(tmp_path / name) for name in ("a.png", "b.png", "missing.png"))
    write_image(a, flat(100))
    write_image(b, flat(130))
    run = CliRunner().invoke
    assert "pEPs     100.000%" in run(main, ["evaluate", a, b]).stdout
    assert "Remnants 100.000%" in run(main, ["evaluate", a, b]).stdout
    printed = run(main, ["evaluate", a, b, a, "--json"]).stdout
    assert json.loads(printed, parse_constant=pytest.fail) == pytest.approx(PERFECT)
    failed = run(main, ["evaluate", a, missing])
    assert failed.exit_code == 1
    assert missing in failed.stderr and failed.stderr.count("\n") == 1
