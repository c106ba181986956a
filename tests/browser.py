"""A real browser, for the explorer and the report."""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def opened(path):
    """Open a file offline, and fail on any error, dialog or request that the page gives rise to."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium: apt install chromium")
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(offline=True, viewport={"width": 1200, "height": 800}).new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url[:80]))
        page.goto(path.as_uri())
        yield page
        browser.close()
    assert not faults
