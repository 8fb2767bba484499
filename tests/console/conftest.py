import os

import pytest
from playwright.sync_api import expect

from benchmarks.console_driving import CHROMIUM, chromium

PATIENCE_MS = 120_000  # nothing here depends on how fast the machine is


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A laptop's window. A script's error, or a request to another host, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def click_pixel(page):
    """Clicks a pixel of the camera's picture, while the view shows all of it."""

    def click(point, size):
        box = page.locator("#stage canvas").bounding_box()
        zoom = 0.96 * min(box["width"] / size[0], box["height"] / size[1])
        page.mouse.click(
            box["x"] + box["width"] / 2 + (point[0] - size[0] / 2) * zoom,
            box["y"] + box["height"] / 2 + (point[1] - size[1] / 2) * zoom,
        )

    return click
