# SPDX-License-Identifier: MIT
"""Usage: page.py PAGE TOTAL PAGE_IN_DOUBT. Works the pages of page_test.sh as a user would."""
import json
import sys

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

url, total = "file://" + sys.argv[1], int(sys.argv[2])
options = webdriver.ChromeOptions()
# Chromium's sandbox does not start for root.
for flag in "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900":
    options.add_argument(flag)
options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})


def find(selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def frame(label):
    return find(f'.frame[aria-label^="{label}:"]')


def chosen():
    return int(find("#summary").text.split()[0].replace(",", ""))


def press(*keys):
    ActionChains(browser).send_keys(*keys).perform()
    return browser.switch_to.active_element.get_attribute("aria-label")


def paper(scheme):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    return find("body").value_of_css_property("background-color")


with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
    browser.get(url)
    assert chosen() == total
    assert "9 records were lost" in find("#notes").text and find(".loss").rect["width"] > 0
    assert "solve" in find("#time").text and "up to 300 1/s" in find("#time").text
    assert "<!--<i" in find("#flame").text and '</p>"&;' in find("#file").text
    assert paper("dark") != paper("light")

    width = frame("all samples").rect["width"]
    assert frame("reduce").rect["width"] < width - 100
    frame("reduce").click()
    assert abs(frame("reduce").rect["width"] - width) < 3
    assert press(Keys.ESCAPE).startswith("all samples")
    first = press(Keys.ARROW_DOWN)
    assert press(Keys.ARROW_RIGHT) != first and press(Keys.ARROW_LEFT, Keys.ENTER) == first
    assert abs(browser.switch_to.active_element.rect["width"] - width) < 3
    press(Keys.ESCAPE)

    find("#search").send_keys("MIX_step")
    assert 0 < chosen() < total and "native_sqrt" in find("#source").text
    find("#search").send_keys(Keys.BACKSPACE * 8)
    assert chosen() == total

    # The last samples are in the last two fifths of the time.
    area = find(".overlay")
    ActionChains(browser).move_to_element_with_offset(area, area.rect["width"] * 0.23, 0) \
        .click_and_hold().move_by_offset(area.rect["width"] * 0.26, 0).release().perform()
    assert chosen() == 42, chosen()
    find("#all-time").send_keys(Keys.ENTER)
    assert chosen() == total
    find("#to").send_keys(Keys.CONTROL, "a", Keys.NULL, "0.3", Keys.ENTER)
    assert chosen() == (total - 42) // 2, chosen()

    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {event["params"]["request"]["url"] for event in events
             if event["method"] == "Network.requestWillBeSent"}
    assert {each for each in asked if not each.startswith(("data:", "chrome:"))} == {url}, asked

    # Of its 33 samples, 9 are certain, 4 contended and 20 another process's.
    browser.get("file://" + sys.argv[3])
    assert "12.1% of the samples are contended" in find("#notes").text
    assert find("#source .share:not(:empty)").text == "27.3%" and "waits for" in find("#reasons").text
    frame("[contended] reduce").click()
    assert find("#source .share:not(:empty)").text == "12.1%" and "waits for" not in find("#reasons").text

    messages = browser.get_log("browser")
    assert not messages, messages
