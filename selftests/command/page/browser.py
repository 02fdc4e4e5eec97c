# SPDX-License-Identifier: MIT
"""Headless Chromium, and the ways in which a user works a page in it."""
import json
from pathlib import Path
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

# Chromium's sandbox does not start for root. The last three keep it off the network.
FLAGS = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,1600",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND"]


class Browser:
    def __init__(self, logs_requests=False):
        options = webdriver.ChromeOptions()
        for flag in FLAGS:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs",
                               {"browser": "ALL", "performance": "ALL" if logs_requests else "OFF"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.run = self.driver.execute_script

    def open(self, path):
        self.driver.get(Path(path).resolve().as_uri())

    def follow(self, **view):
        """Follows a link to another view of the open page."""
        self.run("location.hash = arguments[0]", urlencode(view))

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector, attribute=None):
        return self.run("return [...document.querySelectorAll(arguments[0])].map("
                        "each => arguments[1] ? each.getAttribute(arguments[1]) : each.textContent)",
                        selector, attribute)

    def text(self, selector="body"):
        """What is in sight, or can be scrolled to."""
        return self.run("const element = document.querySelector(arguments[0]);"
                        "return element.checkVisibility() ? element.innerText ?? element.textContent : ''",
                        selector)

    def table(self, selector):
        """Each cell as its text and its tooltip."""
        return self.run("return [...document.querySelectorAll(arguments[0] + ' tr')].map("
                        "row => [...row.cells].map(cell => [cell.textContent, cell.title]))", selector)

    def value(self, selector):
        return self.find(selector).get_property("value")

    def type(self, selector, text):
        """Replaces the text of a field, and confirms it."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text, Keys.ENTER)

    def choose(self, selector, text):
        Select(self.find(selector)).select_by_visible_text(text)

    def press(self, *keys):
        """Returns the name of what then has the focus."""
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        return self.run("const focus = document.activeElement; return focus.ariaLabel || focus.id")

    def drag(self, selector, first, last):
        """From one part of the element's width to another."""
        element = self.find(selector)
        width = element.rect["width"]
        ActionChains(self.driver, duration=0).move_to_element_with_offset(element, (first - 0.5) * width, 0) \
            .click_and_hold().move_by_offset((last - first) * width, 0).release().perform()

    def frame(self, label):
        return self.find(f'.frame[aria-label^="{label}:"]')

    def samples(self):
        return int(self.text("#summary").split()[0].replace(",", ""))

    def use_scheme(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def use_width(self, pixels):
        self.driver.set_window_size(pixels, self.driver.get_window_size()["height"])

    def errors(self):
        """The messages of the console since the last call."""
        return self.driver.get_log("browser")

    def requests(self):
        """The URLs that were asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return {event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"}
