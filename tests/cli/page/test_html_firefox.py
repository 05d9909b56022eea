# SPDX-License-Identifier: GPL-2.0-or-later
"""The main paths through both pages, in Debian's Firefox."""

import pytest

from firefox import PROGRAM, Firefox
from reader import DOWN, ESCAPE, TAB, Reader
from sessions import make_session

pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs firefox-esr")


def program(parsing):
    """It parses for the first half of its time, and looks up for the second."""
    return [("event", "cycles", 10, -1), ("event", "misses", 10, -1), ("depth", 8),
            ("image", "/bin/app"),
            *(("symbol", name, 0, 0) for name in ("main", "parse", "lookup")),
            ("during", 0, 49), ("stack", "parse,main", parsing, 100),
            ("during", 50, 99), ("stack", "lookup,main", 200, 900)]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    firefox = Firefox(tmp_path_factory.mktemp("firefox"))
    try:
        firefox.connect()
        yield firefox
    finally:
        firefox.quit()


@pytest.fixture
def page(browser, sh):
    make_session(sh, program(600))
    page, earlier = Reader(browser, sh), browser.errors()
    page.open()
    yield page
    assert browser.errors() == earlier


def widths(page):
    return dict(page.each(".frame", "[node.textContent, Math.round(parseFloat(node.style.width))]"))


def functions(page):
    """Each one's percentage of the first event."""
    return dict(page.each("#function-table .body > *", """[".symbol", ".cell"].map(
        part => node.querySelector(part).textContent)"""))


def test_loading_switching_event_and_searching(page):
    assert (functions(page)["parse"], widths(page)["parse"]) == ("75", 75)

    page.press("/", "look", TAB, DOWN)
    assert list(functions(page)) == ["lookup"]
    assert page.texts(".frame.match") == ["lookup"]
    assert widths(page)["lookup"] == 90


def test_dragging_over_the_timeline_selects_and_back_undoes_it(page, browser):
    page.drag(".track.large svg", 0.6, 0.9)
    assert widths(page)["lookup"] == 100 and "parse" not in widths(page)
    assert "100" in functions(page)["lookup"]

    browser.back()
    page.settles_on(lambda: widths(page).get("parse"), 75)


def test_the_panel_names_a_function_and_its_callers(page):
    page.click("#function-table .symbol", "lookup")
    assert page.texts("#panel-name, #callers b, #callers .symbol") == ["lookup", "25%", "main"]

    page.press(ESCAPE)
    assert page.each("#panel", "node.hidden") == [True]


def test_a_zoom_outlives_a_reload_and_back_undoes_it(page, browser):
    page.click(".frame", "lookup")
    assert widths(page)["lookup"] == 100
    browser.refresh()
    assert widths(page)["lookup"] == 100

    browser.back()
    page.settles_on(lambda: widths(page)["lookup"], 25)


def test_a_comparison(page, browser, sh):
    make_session(sh, program(200), "previous")
    page.open("--diff")

    assert page.texts("#findings td.percent") == ["+100.0%", "+200.0%"]
    assert page.texts(".frame.increase, .frame.decrease") == ["▲ parse"]
    page.click("#findings button", "parse")
    assert widths(page)["▲ parse"] == 100
    browser.back()
    page.settles_on(lambda: widths(page)["▲ parse"], 75)
