import re
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails on any console error, script error, dialog or request but for a page."""
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    allowed = re.compile(r"data:|blob:|file:.*\.html$")
    page.on("request", lambda request: allowed.match(request.url) or faults.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert faults == []
