"""A real browser, for the explorer, the report and JupyterLab."""

import os
import shutil
from contextlib import contextmanager

import pytest

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 390, "height": 760},
        "device_scale_factor": 2,
        "has_touch": True,
        "is_mobile": True,
    },
}


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium: apt install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture(scope="module")
def browser():
    """Per module: while Playwright runs, its event loop keeps a notebook's kernel client from starting."""
    with chromium() as running:
        yield running


@contextmanager
def opened(browser, path, screen="desktop", address=""):
    """Open a file offline, and fail on any error, dialog or request that the page gives rise to."""
    faults = []
    with browser.new_context(offline=True, reduced_motion="reduce", **SCREENS[screen]) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or faults.append(sent.url[:80]))
        page.goto(path.as_uri() + address)
        yield page
    assert not faults


def settle(frame):
    """Wait until the explorer in `frame` has started, and has drawn what it was last told."""
    frame.wait_for_function("window.explorer")
    frame.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def spot_of(frame, node_id):
    """Where a node of the explorer is in the window."""
    settle(frame)
    corner, (x, y) = frame.locator("#map").bounding_box(), frame.evaluate(f"explorer.spotOf('{node_id}')")
    return corner["x"] + x, corner["y"] + y


def titles_under(frame, heading):
    """The titles in one of the lists of the explorer's panel."""
    return frame.locator(f"section[aria-label='{heading}'] .title")
