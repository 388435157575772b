import os
import tempfile
from pathlib import Path

import pytest
import s3fs

from tests.runtime import archive, services
from tests.runtime.relay import relay_to


def _service(start):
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
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)  # nothing may lead a test to the developer's own account
        yield from _service(services.minio)


@pytest.fixture(scope="module")
def kubernetes():
    yield from _service(services.kubernetes)


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    archive.record(folder)
    return folder


@pytest.fixture(scope="session")
def local_pictures(recordings, tmp_path_factory, cli):
    """What one local worker makes of the recordings on disk."""
    folder = tmp_path_factory.mktemp("local")
    pipeline = archive.adapted(
        "pipelines/s3-archive.toml", folder, output="out", root=str(recordings), workers=1
    )
    done = cli("run", pipeline)
    assert done.returncode == 0, done.stderr
    pictures = archive.pictures(folder / "out")
    names = {f"{camera}/{day}/background.png" for camera in archive.CAMERAS for day in archive.DAYS}
    assert len({pictures[name] for name in names}) == len(names)
    return pictures


@pytest.fixture(scope="module")
def buckets(minio, recordings):
    """The buckets that the example files name, with the recordings in place."""
    store = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    store.mkdir("recordings")
    store.mkdir("backgrounds")
    store.put(f"{recordings}/", "recordings/frigate", recursive=True)
    return store


@pytest.fixture
def s3(buckets):
    """Those buckets, with an empty one for the output."""
    s3fs.S3FileSystem.clear_instance_cache()  # an instance keeps the endpoint that it first saw
    if names := buckets.find("backgrounds"):
        buckets.rm(names)
    return buckets


@pytest.fixture
def relay(minio, s3, monkeypatch):
    """Put a relay between the product and MinIO. ``s3`` itself does not go through it."""
    with relay_to(minio["AWS_ENDPOINT_URL"]) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        yield relay
