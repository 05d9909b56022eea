# SPDX-License-Identifier: GPL-2.0-or-later
"""The page of a comparison, in headless Chromium."""

import json
import re

import pytest

import test_html
from reader import DOWN, ENTER, ESCAPE, TAB, Reader
from reports import text
from sessions import make_session

browser = test_html.browser

EVENTS = [("event", "cycles", 1000, -1), ("event", "misses", 1000, -1)]
NAMES = ("main", "load", "save", "copy", "hash", "steady", "gone")


def program(stacks, image="/bin/app"):
    return [*EVENTS, ("depth", 8), ("image", image), *(("symbol", name, 0, 0) for name in NAMES),
            *(("stack", stack, *rates) for stack, rates in stacks.items())]


# copy grows, but only under load. steady moves by less than its noise.
BEFORE = program({"copy,load,main": (10000, 5000), "copy,save,main": (10000, 5000),
                  "hash,main": (20000, 5000), "steady,main": (10000, 5000),
                  "gone,main": (5000, 0)}, "/old/app")
AFTER = program({"copy,load,main": (40000, 5000), "copy,save,main": (10100, 5000),
                 "hash,main": (10000, 5000), "steady,main": (10300, 15000)})


@pytest.fixture
def page(browser, sh):
    """Every test also shows that the console stays empty, and that only the page is fetched."""
    browser.get_log("performance")
    yield Reader(browser, sh)
    assert browser.get_log("browser") == []
    messages = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    assert {message["params"]["request"]["url"] for message in messages
            if message["method"] == "Network.requestWillBeSent"} - {"data:,"} == {
                (sh.directory / "page.html").as_uri()}


def compare(page, before=(BEFORE,), after=(AFTER,), *argv):
    for directory, runs in ("a", before), ("b", after):
        for run in runs:
            make_session(page.sh, run, directory=directory)
    page.open("--diff", "a", "b", *argv)


def rows(page, table):
    """Each one's name, five figures and verdict."""
    return page.each(f"#{table} tbody tr", """[node.querySelector(".parts").textContent,
        ...[...node.querySelectorAll("td:not(.drawn)")].map(cell => cell.textContent)]""")


def frames(page):
    """Each one's name, width in percent, and whether its colour is another than the root's."""
    return page.each(".frame", """[node.textContent, Math.round(parseFloat(node.style.width)),
        getComputedStyle(node).backgroundColor !==
            getComputedStyle(node.parentNode.firstChild).backgroundColor]""")


def test_findings_come_first_and_are_those_of_text_and_json(page, sh):
    compare(page)
    report = sh.report("--diff", "a", "b")
    lines = text(sh, "--diff", "a", "b").split("Findings:")[1].split("\n\n")[0].splitlines()[2:]

    assert page.texts("h1, h2")[:2] == ["Findings in 2 of 2 events", "Findings"]
    assert [(row[0], row[-1][2:]) for row in rows(page, "findings")] == [
        (row["symbol"] or row["event"], row["verdict"]) for row in report["findings"]]
    assert [row[:-1] for row in rows(page, "findings")] == [
        re.split(r"  +", line.replace(" (app)", "").strip()) for line in lines]
    assert [(row[0], row[-1]) for row in rows(page, "others")[1:]] == [("steady", "noise")]
    assert page.texts("#caveat") == [report["note"]]


def test_only_the_stacks_behind_a_finding_have_colour(page):
    compare(page)
    assert frames(page) == [
        ["all cycles", 100, False], ["main", 100, False], ["load", 57, False], ["▲ copy", 57, True],
        ["steady", 15, False], ["save", 14, False], ["copy", 14, False], ["▼ hash", 14, True]]
    assert "only the other side has: 1" in page.texts("#flame-note")[0]

    page.click("#widths-before")
    assert ["▼ gone", 9, True] in frames(page) and ["▼ hash", 36, True] in frames(page)
    page.act("pointer", page.move_to(".frame", "▲ copy"))
    assert "Here, in itself: from 1,000,000 to 4,000,000" in page.texts("#tip p")


def test_repeated_runs_colour_only_what_exceeds_their_variation(page):
    def runs(hashes, copies):
        return [program({"hash,main": (h, 0), "copy,main": (c, 0)}) for h, c in zip(hashes, copies)]

    compare(page, runs([10000, 50000] * 2, [20000] * 4), runs([10000, 90000] * 3, [50000] * 6))

    assert sorted(frames(page)[2:]) == [["hash", 50, False], ["▲ copy", 50, True]]
    assert "mean of 6 runs" in page.texts("#after span")
    page.act("pointer", page.move_to(".frame", "hash"))
    assert "Here, in itself: from 3,000,000 to 5,000,000" in page.texts("#tip p")


def test_equal_sides_have_no_finding_and_no_colour(page):
    compare(page, [AFTER], [AFTER])

    assert page.texts("h1, #findings") == ["No findings", "None."]
    assert len(frames(page)) == 8 and not any(coloured for _, _, coloured in frames(page))


def test_the_url_holds_the_view_and_keys_reach_it(page, browser):
    def view():
        return page.each("#event, #search", "node.value"), frames(page), rows(page, "findings")

    compare(page)
    first = view()
    page.press("/", "APP stead", TAB, DOWN)
    assert [row[0] for row in rows(page, "findings")] == ["misses", "steady"]
    assert page.texts(".sought") == ["▲ steady"]
    page.press(TAB, TAB, TAB, ENTER)
    zoomed = view()
    assert zoomed[:2] == (["APP stead", "misses"], [
        ["all misses", 100, False], ["main", 100, False], ["▲ steady", 100, True]])
    page.press(ESCAPE)
    assert len(frames(page)) == 8

    browser.back()
    page.settles_on(view, zoomed)
    browser.refresh()
    assert view() == zoomed
    for _ in range(3):
        browser.back()
    page.settles_on(view, first)


def test_a_vanished_function_is_shown_on_the_side_that_has_it(page):
    compare(page)
    page.click("#findings button", "gone")

    assert frames(page)[-1] == ["▼ gone", 100, True]
    assert page.texts("#flame [aria-pressed=true]") == ["Before"]


def test_names_stay_text_and_warnings_are_shown(page, sh):
    name = "</script><b id=x>&amp;"

    def side(rate, *more):
        return [[EVENTS[0], *more, ("image", "/bin/<i>"), ("symbol", name, rate)]]

    compare(page, side(10000, ("unfinished",)), side(30000), "-l")
    page.act("pointer", page.move_to(".frame[aria-level='2']"))

    assert page.texts("#tip p")[:2] == [name, "<i>"]
    assert page.texts("#x, i") == []
    assert page.texts("#alerts p") == sh.report("--diff", "a", "b")["warnings"] != []
    assert "--callgraph" in page.texts("#flame-note")[0]


def test_what_is_left_out_for_size_is_counted_and_is_no_finding(page):
    def side(last):
        return [[*(("event", f"e{i}", 1000, -1) for i in range(32)), ("slices", 1),
                 ("image", "/bin/app"), *(("symbol", f"f{i}", 5000 + i) for i in range(2100)),
                 ("symbol", "last", last)]]

    compare(page, side(10 ** 6), side(10 ** 7))

    assert [row[0] for row in rows(page, "findings")] == ["e0", "last"]
    assert len(page.texts("#others .part")) == 125
    assert "smallest changes: 1975;" in page.texts("#others-note")[0]
    assert "keep the page small" in page.texts("#flame-note")[0]
