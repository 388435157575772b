import pytest

from daskbgi import synthetic
from tests.segmentation.footage import bars


@pytest.fixture
def frames():
    return bars()


@pytest.fixture(scope="session")
def scene():
    return synthetic.scene("walkers", 5, (72, 96), frames=80)
