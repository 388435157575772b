import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]
# A test that uses one of these starts processes or reads real footage.
SLOW_FIXTURES = {"browser", "cli", "client", "cluster", "real_data", "target"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or item.get_closest_marker("services"):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("services") and os.environ.get("DASKBGI_SERVICES") != "1":
        pytest.skip("needs a real service: run .ci/services and set DASKBGI_SERVICES=1")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real footage, which may not be redistributed and so may be absent."""
    folder = Path(os.environ.get("DASKBGI_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real footage: set DASKBGI_DATA")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the command in a process of its own, and return the CompletedProcess."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "daskbgi", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run
