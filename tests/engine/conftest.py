import numpy as np
import pytest

from daskbgi import synthetic


@pytest.fixture(scope="package")
def street():
    return synthetic.scene("walkers-parked", seed=3, size=(240, 320), frames=120)


@pytest.fixture(scope="package")
def clip(street, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "street.mp4"
    synthetic.write_video(path, street, gop=10)
    return path


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (9, 37, 53, 3), np.uint8)
