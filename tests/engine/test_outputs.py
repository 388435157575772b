import io

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile

from daskbgi.engine.outputs import compact_variance
from daskbgi.io.pictures import MAKER, PICTURE_SUFFIXES, encode_image


def noise(rows, columns):
    return np.random.default_rng(0).chisquare(8, (rows, columns, 3)).astype(np.float32)


@pytest.mark.parametrize("size", [(1, 1), (3, 4), (4, 3), (37, 53), (240, 320)])
def test_the_variance_of_a_small_picture_is_stored_exactly(size):
    stored = tifffile.imread(io.BytesIO(compact_variance(noise(*size))))
    assert stored.dtype == np.float32 and np.array_equal(stored, noise(*size))


@pytest.mark.parametrize("size", [(1080, 1920), (721, 1283)])
def test_a_large_variance_keeps_its_shape_and_its_regions_in_little_space(size):
    variance = noise(*size)
    variance[160:320, 640:] *= 100
    variance[:80] = 0
    data = compact_variance(variance)
    stored = iio.imread(data, extension=".tif")
    assert len(data) < 600_000
    assert stored.dtype == np.float32 and stored.shape == variance.shape
    assert not stored[:80].any()
    for region, mean in ((np.s_[160:320, 640:], 800), (np.s_[320:], 8), (np.s_[-1], 8)):
        assert stored[region].mean() == pytest.approx(mean, rel=0.05)
    cv2 = pytest.importorskip("cv2")
    other = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(other[..., ::-1], stored)


@pytest.mark.parametrize("suffix", PICTURE_SUFFIXES)
@pytest.mark.parametrize("shape", [(3, 4), (4, 3), (1, 1, 3), (3, 5, 3)])
def test_a_picture_of_any_shape_comes_back_with_our_stamp(suffix, shape):
    image = np.full(shape, 90, np.uint8)
    data = encode_image(image, suffix)
    back = iio.imread(data, plugin="pillow", mode="RGB")
    assert back.shape == (*shape[:2], 3) and (back == 90).all()
    assert suffix == ".bmp" or MAKER.encode() in data
