"""The report's page in a real browser, wide and narrow."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from lhcreach.records import document as d
from lhcreach.report import render

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<script>document.title = "run"</script><img src="missing.png">'
HEIGHT = 700


def document():
    x = np.arange(5)
    panel = d.Panel([d.Line(x, x**2, MARKUP)], "mass [GeV]", "events")
    answer = d.Table("answer", MARKUP, ["coefficient", "interval"], [["a", "[-1, 1]"]])
    wide = d.Table("wide", "", [MARKUP, *"abcdefghij"], [[MARKUP, *["[-1.23, 4.56] ±7%"] * 10]])
    figures = [d.Figure("one", MARKUP, [panel]), d.Figure("two", "", [panel, panel])]
    sections = [
        d.Section("Limits", [d.Paragraph(MARKUP), answer]),
        d.Section(MARKUP, [*figures, wide, d.Paragraph("unbroken" * 40)]),
        *(d.Section(f"Evidence {n}", [d.Paragraph("text")]) for n in range(25)),
    ]
    return d.Document(MARKUP, MARKUP, sections)


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the path")
def test_the_page_stands_alone_and_fits_wide_and_narrow_screens(tmp_path):
    address = render(document(), tmp_path).as_uri()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser,
    ):
        for width in (1400, 390):
            page, requests, messages = browser.new_page(viewport={"width": width, "height": HEIGHT}), [], []
            page.on("request", lambda request, seen=requests: seen.append(request.url))
            page.on("console", lambda message, seen=messages: seen.append(message.text))
            page.goto(address)
            assert [url for url in requests if not url.startswith("data:")] == [address]
            assert not messages  # What the page's own policy blocks is reported here, and is no request.
            assert page.evaluate("document.documentElement.scrollWidth") <= width

            answer = page.locator("#table-answer table").bounding_box()
            assert answer["y"] + answer["height"] < HEIGHT

            images = page.locator("img").all()
            assert len(images) == 2
            for image in images:
                assert image.is_visible() and image.evaluate("image => image.naturalWidth") > 0
                assert image.bounding_box()["width"] > 330

            assert page.title() == MARKUP and page.locator("script").count() == 0
            for place in (
                "h1",
                "main p",
                "nav li:nth-child(2)",
                "figcaption",
                "#table-wide th",
                "#table-wide td",
            ):
                assert MARKUP in page.locator(place).first.inner_text()
