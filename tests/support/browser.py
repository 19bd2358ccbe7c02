"""Opening a report in headless Chromium."""

from contextlib import contextmanager

LAPTOP, PHONE = (1366, 768), (390, 844)
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]


class Browser:
    def __init__(self, playwright, program):
        self._playwright = playwright
        self._program = program

    @contextmanager
    def open(self, report, size=LAPTOP, part="", **context):
        """The drawn page. Leaving fails if it logged an error or asked for anything but itself."""
        problems = []
        with self._playwright() as driver:
            chromium = driver.chromium.launch(executable_path=self._program, args=_FLAGS)
            page = chromium.new_page(viewport={"width": size[0], "height": size[1]}, **context)
            page.set_default_timeout(180_000)
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
            page.goto(report.as_uri() + part)
            page.wait_for_selector("body[data-drawn^=part]")
            yield page
        assert problems == [], problems


def assert_all_drawn(page):
    figures = page.locator("article:not([hidden]) .figure")
    assert figures.count() > 0
    assert page.locator(".figure > .js-plotly-plot").count() == figures.count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
