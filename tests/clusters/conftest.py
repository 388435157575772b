import os
import tempfile
from pathlib import Path

import pytest

from tests.clusters import services


def _service(start):
    """Start a service, which a test must ask for with the ``services`` marker."""
    if os.environ.get("DASKBGI_SERVICES") != "1":
        pytest.skip("needs a real service: run .ci/services and set DASKBGI_SERVICES=1")
    # A short path, since it holds Unix sockets.
    with (
        tempfile.TemporaryDirectory() as folder,
        start(Path(folder)) as env,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in env.items():
            patch.setenv(name, value)
        yield env


@pytest.fixture(scope="module")
def slurm():
    yield from _service(services.slurm)


@pytest.fixture(scope="module")
def minio():
    yield from _service(services.minio)


@pytest.fixture(scope="module")
def kubernetes():
    yield from _service(services.kubernetes)
