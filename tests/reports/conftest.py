"""A real browser, for the tests of the page."""

import os
import shutil
import time

import pytest

from fuzzyhash.reports.page import write_page


def text_of(name):
    return f"A note signed {name} at the end."


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "no-first-run", f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    unwanted = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags += [f"disable-{feature}" for feature in unwanted]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # it will not start as root otherwise
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Tab:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def show(self, report, read_text=text_of):
        write_page(report, read_text, self.path)
        self.open()

    def open(self):
        self.browser.get("about:blank")
        self.browser.get(self.path.as_uri())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector, name=None):
        """With the mouse; within the row of this name, if one is given."""
        within = self.browser
        if name is not None:
            rows = self.browser.find_elements("css selector", ".row")
            within = rows[self.texts(".toggle > .name").index(name)]
        target = within.find_element("css selector", selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()

    def press(self, keys):
        for key in keys:
            self.browser.switch_to.active_element.send_keys(key)

    def fates(self):
        return dict(zip(self.texts(".toggle > .name"), self.texts(".fate"), strict=True))

    def resize(self, width):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def save(self):
        """The path of the report that the page saves."""
        folder = self.path.parent / f"downloads-{time.monotonic_ns()}"
        wish = {"behavior": "allow", "downloadPath": str(folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", wish)
        self.click("#save")
        for _ in range(3000):
            if saved := [path for path in folder.glob("*.json") if path.stat().st_size]:
                assert saved[0].name in self.texts("#message code")[0]
                return saved[0]
            time.sleep(0.01)
        pytest.fail("the page saved nothing")


@pytest.fixture
def tab(browser, tmp_path):
    opened = Tab(browser, tmp_path / "report.html")
    opened.resize(1200)
    yield opened
    if browser.current_url.startswith("file:"):  # equal reports share their decisions
        browser.execute_script("localStorage.clear()")
    assert browser.get_log("browser") == []
