# SPDX-License-Identifier: GPL-2.0-or-later
"""The HTML report, driven in headless Chromium, on sessions whose contents are known exactly."""

import json
import re

import pytest
from pytest import approx

from browser import MISSING, start_browser
from sessions import make_session

CSS = "css selector"
# WebDriver's codes.
ENTER, ESCAPE, TAB, END, HOME = "\ue007", "\ue00c", "\ue004", "\ue010", "\ue011"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
MS = 1000000

EVENTS = [("event", "cycles", 100, 0), ("event", "misses", 10, 1)]
APP = [*EVENTS, ("image", "/bin/app"), ("symbol", "main", 0, 0), ("symbol", "parse", 600, 10),
       ("symbol", "lookup", 290, 90), ("symbol", "rare", 10, 0), ("symbol", "?", 100, 0)]
STACKS = [*EVENTS, ("depth", 8), ("image", "/bin/app"),
          *(("symbol", name, 0, 0) for name in ("main", "parse", "lookup", "_Z4workv")),
          ("stack", "parse,main", 500, 10), ("stack", "lookup,parse,main", 100, 10),
          ("stack", "lookup,_Z4workv,main", 200, 80)]
PROCESS = ["app (1)", 1, 100]


class Page:
    def __init__(self, browser, sh):
        self.browser, self.sh = browser, sh

    def open(self, statements, *argv):
        make_session(self.sh, statements)
        self.sh.run("opreport", "--format=html", "-o", "report.html", *argv)
        self.browser.get((self.sh.directory / "report.html").as_uri())

    def find(self, selector):
        return self.browser.find_element(CSS, selector)

    def each(self, selector, expression):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})",
            selector)

    def texts(self, selector):
        return self.each(selector, "node.textContent")

    def click(self, selector, text):
        node = self.browser.find_elements(CSS, selector)[self.texts(selector).index(text)]
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", node)
        node.click()

    def press(self, *keys):
        strokes = [{"type": stroke, "value": key}
                   for key in "".join(keys) for stroke in ("keyDown", "keyUp")]
        self.browser.execute("actions", {"actions": [dict(type="key", id="k", actions=strokes)]})

    def tab_to(self, name):
        for _ in range(20):
            self.press(TAB)
            if self.each(":focus", "node.id") == [name]:
                return
        pytest.fail(f"Tab never reaches {name}")

    def functions(self):
        return self.texts("#function-table .symbol")

    def row(self, name, table="function"):
        rows = self.each(f"#{table}-table .body > *",
                         "[...node.querySelectorAll('.symbol, .cell')].map(c => c.textContent)")
        return next(row[1:] for row in rows if row[0] == name)

    def frames(self):
        """Each one's name, depth and width in percent."""
        return self.each(".frame", "[node.textContent, node.ariaLevel - 1, "
                                   "Math.round(parseFloat(node.style.width))]")

    def tip(self):
        return self.texts("#tip:not([hidden]) p")

    def requests(self):
        messages = [json.loads(entry["message"])["message"]
                    for entry in self.browser.get_log("performance")]
        return [message["params"]["request"]["url"] for message in messages
                if message["method"] == "Network.requestWillBeSent"]


@pytest.fixture(scope="module")
def browser():
    driver = start_browser()
    if not driver:
        pytest.skip(MISSING)
    driver.get("about:blank")
    yield driver
    driver.quit()


@pytest.fixture
def page(browser, sh):
    """Every test also shows that the console stays empty, and that only the page is fetched."""
    page = Page(browser, sh)
    page.requests()
    yield page
    assert browser.get_log("browser") == []
    fetched = [url for url in page.requests() if url != "data:,"]
    assert fetched == [browser.current_url.split("#")[0]]


def numbers(lines):
    return [float(word.replace(",", ""))
            for word in re.findall(r"\d[\d,.]*", re.sub(r"\(.*%\)|95%", "", " ".join(lines)))]


def test_figures_are_the_json_reports(page, sh):
    metric = "--metric=ratio=misses/cycles"
    page.open([("event", "cycles", 10**12, 0), ("event", "misses", 7, 1), ("image", "/bin/app"),
               ("symbol", "f", 3 * 10**12, 10), ("symbol", "g", 10**11, 33)], metric)
    report = sh.report("-l", metric)
    symbols = {row["symbol"]: row for row in report["symbols"]}

    def expected(figure):
        return [figure[key] for key in ("estimate", "low", "high", "samples")]

    for label, event in zip(page.each("#event-list input", "node.ariaLabel"), report["events"]):
        assert numbers(label.split(", ")[1:4]) == expected(event)
    page.tab_to("function-table")
    for name in page.functions()[:2]:
        page.press(DOWN)
        for figure in symbols[name]["events"]:
            page.press(RIGHT)
            assert page.tip()[:2] == [name, "/bin/app"]
            assert numbers(page.tip()[3:6]) == expected(figure)
        page.press(RIGHT)
        (estimate, low, high), truth = numbers(page.tip()[3:5]), symbols[name]["metrics"][0]
        assert estimate == approx(truth["estimate"], rel=1e-3, abs=0)
        assert 0.998 * truth["low"] < low <= truth["low"]
        assert 1.002 * truth["high"] > high >= truth["high"]
        page.press(LEFT, LEFT, LEFT)


def test_cells_tell_sure_from_uncertain_from_unknown(page):
    page.open([("event", "cycles", 100, 0), ("event", "quiet", 10**9, 0), ("event", "never", 1, 1),
               ("slices", 1), ("image", "/bin/app"), ("symbol", "f", 98000, 5, 5),
               ("symbol", "g", 2000, 0, 5)])

    assert page.row("f") == ["98", "?", "n/a"]
    assert page.row("g")[0] == "~2.0"
    assert page.row("(unattributed)")[1].lstrip("~") == "100"
    assert page.texts("#event-list .estimate")[2] == "n/a"
    assert "gradient" in page.find(".cell.uncertain").value_of_css_property("background-image")


def test_the_page_and_text_doubt_the_same_figures(page, sh):
    """Near the limit an interval is lopsided, so a rule about its further end would differ."""
    counts = range(50, 82, 2)
    page.open([("event", "cycles", 100, 0), ("slices", 1), ("image", "/bin/app"),
               *(("symbol", f"f{samples}", 100 * samples) for samples in counts)])
    rows = sh.run("opreport", "-l", "--intervals", "-n").stdout.splitlines()
    in_text = {row.split()[-1] for row in rows if "?" in row}

    assert 0 < len(in_text) < len(counts)
    assert {name for name in page.functions() if "~" in page.row(name)[0]} == in_text


def test_sorting_and_searching(page):
    page.open(APP)
    assert page.functions() == ["lookup", "parse", "(unattributed)", "rare"]
    assert page.row("parse")[0] == "60"

    page.click("#function-table .slanted span", page.texts("#function-table .slanted")[0])
    assert page.functions() == ["parse", "lookup", "(unattributed)", "rare"]
    page.press(ENTER)
    assert page.functions() == ["rare", "(unattributed)", "lookup", "parse"]
    assert page.each("[aria-sort]", "node.ariaSort") == ["ascending"]
    page.click("#function-table .head .name", "Function")
    assert page.functions() == ["(unattributed)", "lookup", "parse", "rare"]

    page.press("/", "AR")
    assert page.functions() == ["parse", "rare"]
    assert page.texts("#matches") == ["2 of 3 functions, in 61% of cycles"]
    assert page.texts(".frame.match")[0] == "parse"
    page.click("button", "Counts")
    assert page.row("parse")[0] == "60k"


def test_only_the_rows_in_view_are_made(page):
    page.open([EVENTS[0], ("slices", 2), ("image", "/bin/app"),
               *(("symbol", f"f{i}", 100) for i in range(2000))])
    page.tab_to("function-table")
    page.press(ENTER, END)

    assert page.tip()[0] == page.functions()[-1] == "f1999"
    assert len(page.functions()) < 100


def test_switching_event_and_zooming(page):
    page.open(STACKS)
    assert page.frames() == [["all cycles", 0, 100], PROCESS, ["main", 2, 100], ["parse", 3, 75],
                             ["lookup", 4, 13], ["work()", 3, 25], ["lookup", 4, 25]]

    page.click("#event-list .label", "misses")
    whole = [["all misses", 0, 100], PROCESS, ["main", 2, 100], ["work()", 3, 80],
             ["lookup", 4, 80], ["parse", 3, 20], ["lookup", 4, 10]]
    assert page.frames() == whole
    assert page.texts("#event :checked") == page.texts(".track.chosen") == ["misses"]
    page.click(".frame", "parse")
    assert page.frames()[3:] == [["parse", 3, 100], ["lookup", 4, 50]]
    page.click("button", "Zoom out")
    assert page.frames() == whole


def test_the_keyboard_is_enough(page):
    page.open(STACKS)
    page.tab_to("theme")
    light = page.find("body").value_of_css_property("background-color")
    page.press(ENTER)
    assert page.find("body").value_of_css_property("background-color") != light

    page.press(TAB, DOWN)
    page.tab_to("frames")
    page.press(DOWN, DOWN, DOWN, RIGHT)
    assert page.tip()[:3] == ["parse", "/bin/app", "2,000 (20%)"]
    assert page.find(".frame.active").value_of_css_property("outline-style") == "solid"
    page.press(ENTER)
    assert len(page.frames()) == 5
    page.press(UP, ESCAPE)
    assert len(page.frames()) == 7


def test_without_stacks_or_marks(page):
    page.open(APP)

    assert page.frames() == [["all cycles", 0, 100], [PROCESS[0], 1, 90], ["app", 2, 90],
                             ["parse", 3, 60], ["lookup", 3, 29], ["", 3, 1],
                             ["(unattributed)", 1, 10]]
    assert "--callgraph" in page.find("#flame-note").text
    assert page.texts(".alert") == []
    assert not page.find("#phases").is_displayed()


def test_hidden_frames_are_owned_up_to_and_callers_keep_their_width(page):
    events = [("event", f"e{i}", 1, -1) for i in range(32)]
    leaves = [f"f{i}" for i in range(3100)]
    page.open([*events, ("slices", 1), ("depth", 4), ("image", "/bin/app"),
               *(("symbol", name) for name in ("main", "big", *leaves)),
               ("stack", "big,main", 3100), *(("stack", f"{name},main", 1) for name in leaves)])

    assert page.frames() == [["all e0", 0, 100], PROCESS, ["main", 2, 100], ["big", 3, 50]]
    assert "narrower than 2 pixels are not drawn" in page.find("#flame-note").text


def test_broken_stacks_are_cut_and_warned_of(page):
    page.open([EVENTS[0], ("depth", 8), ("image", "/bin/app"), ("symbol", "f", 0),
               ("symbol", "junk", 0), ("stack", "f,nowhere,junk", 100)])

    assert "junk" not in page.texts(".frame")
    assert "-fno-omit-frame-pointer" in page.find("#alerts").text


def test_timeline_and_phases(page):
    marks = [("mark", kind, at * MS, 1, thread, "busy")
             for thread, start, end in ((1, 50, 80), (2, 60, 100))
             for kind, at in (("begin", start), ("end", end))]
    page.open([("event", "cycles", 100, -1), ("image", "/bin/app"), ("symbol", "idle", 100),
               ("during", 50, 99), ("symbol", "work", 900), *marks])
    lanes = page.browser.execute_script("return report.timeline.lanes.map(lane => lane.covered)")
    lane = list(map(max, *lanes))

    assert (sum(lane[:299]), min(lane[301:]), max(lane)) == (0, 100, 100)
    assert page.row("busy", "phase")[:3] == ["2", "70 ms", "35 ms"]
    page.tab_to("tracks")
    page.press(HOME)
    assert page.tip()[2] == "100,000 a second" and "busy" not in page.tip()[-1]
    page.press(END)
    assert page.tip()[2] == "1,000,000 a second" and "busy" in page.tip()[-1]


def test_the_head_says_what_is_missing(page):
    page.open([*APP, ("unfinished",), ("system",), ("note", 2, "beware")], "event:misses")

    assert "incomplete" in page.find(".alert.grave").text
    assert "Only event:misses" in page.find("#facts").text
    assert "The whole system" in page.find("#facts").text
    assert "beware" in page.find("#event-warnings").text


@pytest.mark.parametrize("name", [
    "</script><img src=x onerror=alert(1)>", "<!--<script>'\"&amp;<!--#body-->\\n\\377\u2028"])
def test_hostile_names_stay_text(page, sh, name):
    page.open([("event", name, 10, -1), ("image", name, name), ("symbol", name, 100),
               ("note", 1, name), ("mark", "begin", 0, 1, 1, name),
               ("mark", "end", MS, 1, 1, name)])
    shown = sh.report("-l")["symbols"][0]["symbol"]
    page.tab_to("function-table")
    page.press(DOWN, RIGHT)

    for place in ("#function-table .symbol", "#phase-table .symbol", ".frame", "option", "#tip p"):
        assert shown in page.texts(place), place
    assert page.texts(".track.phase > span")[0].startswith(shown[:12])
    page.tab_to("tracks")
    page.press(DOWN, DOWN)
    assert page.tip()[0] == shown
    assert shown in page.texts(".alert")[0] and shown in page.texts("#event-warnings")[0]
    assert page.texts("img") == [] and len(page.texts("script")) == 2


def test_a_narrow_window_does_not_scroll_sideways(page):
    page.open([*EVENTS, ("image", "/bin/app"), ("symbol", "long" * 100, 100, 10)])
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                 dict(width=360, height=700, deviceScaleFactor=1, mobile=False))
    widths = page.each("html", "node.scrollWidth")
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    assert widths[0] <= 360


def test_options_that_the_page_has_no_use_for_are_refused(sh):
    make_session(sh, APP)
    for option in ("--threshold=1", "--details"):
        assert "leave out" in sh.refused(
            "opreport", "--session-dir=oprofile_data", "--format=html", option)
