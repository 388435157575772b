import os
import shutil
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="package")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


def program(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no {name} on PATH")
    return path


@pytest.fixture(scope="package")
def browser(playwright):
    return playwright.chromium.launch(executable_path=program("chromium"))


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


@pytest.fixture
def visit_in_firefox(playwright):
    """This channel drives an ordinary Firefox, over WebDriver BiDi."""
    path = program("firefox-esr")
    firefox = playwright.firefox.launch(channel="moz-firefox", executable_path=path)
    # The extended support release cannot emulate these, which Playwright does unless told not to.
    media = dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")
    with visiting(firefox.new_page(**media)) as go:
        yield go
    firefox.close()


def drag_divider(page, share):
    page.locator("#stage").scroll_into_view_if_needed()
    box = page.locator("#stage").bounding_box()
    grip = box["y"] + box["height"] - 26
    page.mouse.move(box["x"] + box["width"] / 2, grip)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * share, grip - 50)
    page.mouse.up()
