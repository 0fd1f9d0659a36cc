"""Opens a report in Chromium, and fails on any script error or request to the network."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1200, "height": 900}
PHONE = {"width": 360, "height": 740}


@contextmanager
def chromium():
    program = shutil.which("chromium")
    if not program:
        pytest.skip("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
        yield browser
        browser.close()


@contextmanager
def opened(browser, report, viewport=DESKTOP, **options):
    faults = []
    with browser.new_context(viewport=viewport, offline=True, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.goto(report.resolve().as_uri())
        yield page
    assert not faults


def drawn(page, figure):
    """What the chart in a figure shows: {series: {label: value}}."""
    data = page.evaluate(
        """id => {
            const {labels, datasets} = Chart.getChart(document.querySelector(`#${id} canvas`)).data;
            return {labels, series: datasets.map(one => [one.label, [...one.data]])};
        }""",
        figure,
    )
    return {name: dict(zip(data["labels"], values, strict=True)) for name, values in data["series"]}
