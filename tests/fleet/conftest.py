import dask
import pytest
from distributed import Client

from daskbgi.runtime.connection import connect
from daskbgi.runtime.settings import ClusterSettings
from tests.fleet.bucket import Bucket, OnWorkers
from tests.fleet.making import Site


@pytest.fixture(scope="package")
def cluster():
    """Two worker processes. As the active client, it serves every run that names no cluster."""
    with pytest.MonkeyPatch.context() as patch:
        # The first death condemns every task on a worker, so innocent cameras do get blamed.
        patch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
        with (
            dask.config.set(scheduler=None),
            connect(ClusterSettings(workers=2, wait="2m")) as connection,
            Client(connection.address, security=connection.client.security) as client,
        ):
            patch.undo()
            client.register_plugin(OnWorkers())
            yield client


@pytest.fixture
def site(tmp_path):
    Bucket.listed.clear()
    return Site(tmp_path)
