import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from user_folder import user_folder  # noqa: F401


@pytest.fixture(scope="session")
def browser():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "install Chromium, or set CHROMIUM to the path of a Chromium or a Chrome"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a file. A page that logs, throws, opens a dialog or fetches anything fails the test."""
    context, noise = browser.new_context(offline=True), []
    context.set_default_timeout(10_000)

    def open_file(path, width=1280, scheme="light"):
        page, address = context.new_page(), path.resolve().as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda happening: noise.append(happening))
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.goto(address)
        return page

    yield open_file
    context.close()
    assert noise == []
