import os
import shutil
from contextlib import contextmanager

import pytest


def program(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no {name} on PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must end before other modules' tests."""
    path = program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def visiting(page):
    """Give a function that opens a file or a URL. A script error or a dialog fails the test."""
    faults = []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

    def go(target, width=1280, height=800):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(target if isinstance(target, str) else target.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield go
    page.close()
    assert not faults


@pytest.fixture
def visit(browser):
    """Open pages in Chromium, with no network."""
    with visiting(browser.new_page(offline=True)) as go:
        yield go


@pytest.fixture
def visit_served(browser):
    with visiting(browser.new_page()) as go:
        yield go
