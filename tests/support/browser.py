# SPDX-License-Identifier: GPL-2.0-or-later
"""Headless Chromium, for the HTML report's tests and benchmark."""

import os
import shutil
from typing import Any

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--window-size=1440,1000",
]
MISSING = "needs chromium, chromedriver and Python's selenium"


def start_browser() -> Any:
    """Returns a Selenium driver that logs the console and the network, or None if MISSING."""
    try:
        from selenium.webdriver.chrome import options, service, webdriver
    except ImportError:
        return None
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        return None
    settings: Any = options.Options()
    settings.binary_location = chromium
    # As root, Chromium starts only without its sandbox.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        settings.add_argument(flag)
    settings.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.WebDriver(service=service.Service(driver), options=settings)
