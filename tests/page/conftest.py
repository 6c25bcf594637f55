import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from served import serve  # noqa: F401
from user_folder import user_folder  # noqa: F401


@pytest.fixture(scope="session")
def browser():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "install Chromium, or set CHROMIUM to the path of a Chromium or a Chrome"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def file(replay):
    """The page of the module's own `replay`."""
    replay.save_html("game.html")
    return Path("game.html")


@pytest.fixture
def visit(browser):
    """Opens a file or an address. A page that logs, throws or fetches anything else fails."""
    # Without a graphics card, a sliding card takes most of a test's time.
    context, noise = browser.new_context(has_touch=True, reduced_motion="reduce"), []
    context.set_default_timeout(10_000)

    def open_page(where, width=1280, scheme="light", height=800, part=""):
        page = context.new_page()
        address = where if isinstance(where, str) else where.resolve().as_uri()
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        for event in "pageerror", "dialog":
            page.on(event, lambda happening: noise.append(happening))
        # The browser itself logs each request that the server refuses, or does not answer.
        page.on("console", lambda line: "Failed to load" in line.text or noise.append(line))
        own = address.partition("#")[0]
        page.on("request", lambda asked: asked.url.startswith(own) or noise.append(asked.url))
        page.goto(address + part)
        return page

    yield open_page
    context.close()
    assert noise == []
