"""What a whole game needs of a browser: Chromium by Playwright, and the others by WebDriver."""

import glob
import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from served import PATIENCE

BROWSERS = os.environ.get("BROWSERS", "chromium").split()
_KEYS = {"ArrowRight": Keys.RIGHT, "ArrowLeft": Keys.LEFT, "Enter": Keys.ENTER, "Tab": Keys.TAB}


class Chromium:
    def __init__(self, page):
        self.evaluate, self.press, self.back = page.evaluate, page.keyboard.press, page.go_back
        self.reload, self._page = page.reload, page

    def wait_for(self, selector):
        found = "selector => document.querySelector(selector) !== null"
        self._page.wait_for_function(found, arg=selector, polling=10, timeout=1000 * PATIENCE)

    def click(self, selector):
        middle = """selector => {
            const node = document.querySelector(selector);
            node.scrollIntoView({ block: "nearest" });
            const box = node.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }"""
        self._page.mouse.click(*self.evaluate(middle, selector))


class WebDriven:
    def __init__(self, name, address):
        self.browser = {"firefox": _firefox, "webkit": _webkit}[name]()
        self.back, self.reload = self.browser.back, self.browser.refresh
        self.browser.set_window_size(1280, 900)
        self.browser.get(address)

    def wait_for(self, selector):
        waiting = WebDriverWait(self.browser, PATIENCE, poll_frequency=0.01)
        waiting.until(lambda browser: browser.find_elements("css selector", selector))

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def click(self, selector):
        found = self.browser.find_element("css selector", selector)
        webdriver.ActionChains(self.browser, duration=0).click(found).perform()

    def press(self, key):
        webdriver.ActionChains(self.browser, duration=0).send_keys(_KEYS.get(key, key)).perform()


def _program(*names):
    """Given its path, Selenium fetches nothing."""
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"install {names[0]}"
    return path


def _firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox", "firefox-esr")
    options.add_argument("--headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


def _webkit():
    options = webdriver.WebKitGTKOptions()
    installed = glob.glob("/usr/lib/*/webkit2gtk-*/MiniBrowser")  # noqa: PTH207
    options.binary_location = _program("MiniBrowser", *installed)
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(_program("WebKitWebDriver")))
