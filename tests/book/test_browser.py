"""The rendered book in a real browser, served from this machine."""

import http.server
import shutil
import threading
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.book.test_pages import HTML, PAGES
from tests.conftest import QuietHandler

NAMES = ("chromium", "chromium-browser", "google-chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
PHONE = {"width": 390, "height": 800}
pytestmark = pytest.mark.skipif(BROWSER is None, reason="no Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site():
    handler = partial(QuietHandler, directory=HTML)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        with sync_playwright() as tool:
            browser = tool.chromium.launch(
                executable_path=BROWSER, args=["--no-proxy-server"]
            )
            yield browser, f"http://127.0.0.1:{web.server_port}/"
        web.shutdown()


@pytest.fixture
def tab(site):
    """A page that must ask for nothing outside, and for nothing missing."""
    browser, address = site
    page, faults = browser.new_page(base_url=address, viewport=PHONE), []

    def outside(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(address), outside)
    page.on("response", lambda r: r.status < 400 or faults.append(r.url))
    yield page
    page.close()
    assert faults == []


def move_every_slider(page):
    for box in page.locator(".explorer, .playground").all():
        shown = box.locator("img:visible, .frame:visible")
        for slider in box.locator("input").all():
            before = shown.evaluate("frame => frame.outerHTML")
            slider.press("End")
            assert shown.evaluate("frame => frame.outerHTML") != before


@pytest.mark.parametrize("name", PAGES)
def test_math_is_typeset_sliders_move_and_a_phone_fits(tab, name):
    tab.goto(f"{name}.html")
    n_formulas = tab.locator("article .math").count()
    expect(tab.locator("article .math mjx-container")).to_have_count(
        n_formulas
    )
    expect(tab.locator("mjx-merror")).to_have_count(0)
    move_every_slider(tab)
    assert (
        tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    )


def test_the_menu_opens_on_a_phone(tab):
    tab.goto("book/welcome.html")
    tab.locator("button.primary-toggle:visible").click()
    tab.locator(".bd-sidenav a:visible", has_text="The simplex").click()
    expect(tab.locator("article h1")).to_contain_text("The simplex")


def test_search_finds_a_chapter(tab):
    tab.goto("search.html?q=gumbel")
    expect(tab.locator("ul.search a[href*='13_tatgm']").first).to_be_visible()


def test_a_deck_has_its_math_and_sliders(tab):
    tab.goto("course/03_simplex.html")
    expect(tab.locator("mjx-container").first).to_be_attached()
    assert tab.locator(".explorer").count() > 1
    move_every_slider(tab)
