import pytest

from tests.history.scenes import Days


@pytest.fixture
def days(tmp_path):
    return Days(tmp_path)
