# SPDX-License-Identifier: GPL-2.0-or-later
"""The page's view and its URL, the head, the table of functions, the search and the panel."""

import json

import pytest
from pytest import approx

from pipeline import replay
from sessions import make_session
from test_html import (APP, DOWN, ENTER, ESCAPE, EVENTS, MS, RIGHT, STACKS, TAB, browser, numbers,
                       page)
from vendor_tables import needs_tables

__all__ = ["browser", "page"]

NAMES = "#function-table .symbol"
SHIFT = "\ue008"
MANY = [("image", "/usr/bin/app"), *(("symbol", f"f{i}", 100 + i) for i in range(60))]


def script(page, text, *arguments):
    return page.browser.execute_script(text, *arguments)


def point_at(page, selector):
    node = page.find(selector)
    page.browser.execute_async_script(
        "arguments[0].scrollIntoView({block: 'center'}); requestAnimationFrame(arguments[1])", node)
    move = dict(type="pointerMove", origin=node, x=0, y=0, duration=0)
    page.browser.execute("actions", {"actions": [dict(type="pointer", id="m", actions=[move])]})
    return page.tip()


def show(page, *argv):
    page.sh.run("opreport", "--format=html", "-o", "report.html", *argv)
    page.browser.get((page.sh.directory / "report.html").as_uri())


def back(page):
    page.browser.execute_async_script(
        "addEventListener('popstate', () => arguments[0]()); history.back()")


def reload(page):
    page.requests()
    page.browser.refresh()


@pytest.fixture
def phone(page):
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                 dict(width=390, height=844, deviceScaleFactor=1, mobile=False))
    yield page
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_function_that_only_calls_is_found_with_its_share_and_callers(page):
    page.open(STACKS)
    page.press("/", "work")

    assert page.texts("#matches") == ["1 of 4 functions, in 25% of cycles"]
    assert page.row("work()")[:2] == ["25", "·"]
    page.click(NAMES, "work()")
    assert page.texts("#callers .entry > *") == ["25%", "20k", "main"]
    assert page.texts("#callees .symbol") == ["lookup"]


def test_the_panel_has_the_reports_figures_and_works_by_keyboard(page, sh):
    page.open(STACKS)
    lookup = next(row for row in sh.report("-l")["symbols"] if row["symbol"] == "lookup")
    page.tab_to("function-table")
    page.press(DOWN, ENTER)

    assert page.texts("#panel-name") == ["lookup"]
    labels = page.each("#panel td:nth-child(2)", "node.ariaLabel")
    assert [numbers([label])[:4] for label in labels] == [
        [figure[key] for key in ("estimate", "low", "high", "samples")]
        for figure in lookup["events"]]
    page.press(TAB, ENTER)
    assert script(page, "return String(getSelection())") == "lookup"
    page.press(TAB, TAB, ENTER)
    assert page.texts("#panel-name") == ["work()"]
    page.press(ESCAPE)
    assert not page.find("#panel").is_displayed()
    assert page.each(":focus", "node.id") == ["function-table"]


def test_reload_and_back_restore_the_view(page):
    def view():
        return (page.texts("#event :checked, .total:has(:checked) .label"),
                page.texts("#panel-name, #flame-title"),
                page.each("#search", "node.value"), page.functions(), page.row("parse"))

    page.open(STACKS)
    first = view()
    page.click("#event-list .label", "misses")
    page.press("/", "ar")
    for button in ("Counts", "Hottest first"):
        page.click("button", button)
    page.click(NAMES, "parse")
    last = view()
    reload(page)
    assert view() == last != first

    page.browser.get("about:blank")
    page.requests()
    page.browser.back()
    assert view() == last
    for _ in range(5):
        back(page)
    assert view() == first


def test_a_link_that_means_nothing_here_shows_the_whole_run(page):
    page.open(APP)
    rows = page.functions()
    page.browser.get(page.browser.current_url +
                     "#event=x&sort=-x&time=2&phase=x&process=9&thread=x&chosen=x&zoom=%")

    assert page.functions() == rows and not page.find("#banner").is_displayed()


def test_the_theme_is_remembered(page):
    page.open(APP)
    page.click("button", "Dark")
    chosen = page.each("html", "node.className")
    reload(page)
    remembered = page.each("html", "node.className")
    script(page, "localStorage.clear()")
    reload(page)

    assert remembered == chosen != page.each("html", "node.className")


def test_nested_names_show_their_own_part_and_a_short_tooltip(phone):
    nest = "std::vector<" * 200 + "%s" + ">" * 200
    names = [nest % "int" + "::push_back(int const&)", nest % "int" + "::operator<(int)",
             nest % "long" + "::push_back(long const&)",
             "org.example.store.Index.find(java.lang.String)"]
    phone.open([EVENTS[0], ("image", "/bin/app"),
                *(("symbol", name, 900 - 200 * i) for i, name in enumerate(names))])
    own = phone.each(f"{NAMES} > :last-child",
                     "node.scrollWidth <= node.clientWidth && node.textContent")

    assert own[:4] == ["push_back(…)", "operator<(int)", "push_back(…) #2", "find(…)"]
    assert "95% interval" in " ".join(point_at(phone, "#function-table .cell"))
    assert phone.each("#tip", "node.offsetHeight")[0] < 200


def test_long_names_that_differ_late_get_distinct_labels(page):
    stem = "a_very_long_name_of_an_event_" * 2
    names = [stem + "reads", stem + "writes", stem + "x" + stem, stem + "y" + stem]
    page.open([*(("event", name, 10, -1) for name in names), ("image", "/bin/app"),
               ("symbol", "f", 100, 100, 100, 100)])

    for place in ("#event-list .label", "#function-table .slanted", "#event option"):
        labels = page.texts(place)
        assert len(set(labels)) == 4 and labels[0].endswith("reads"), place


def test_the_search_is_of_words_in_what_is_shown(page):
    page.open([EVENTS[0], ("image", "/usr/bin/app"), ("symbol", "usr_signal", 300),
               ("symbol", "Tree::insert_node", 200), ("symbol", "Tree::erase", 100)])

    for words, found in (("usr", ["usr_signal"]), ("node tree", ["Tree::insert_node"]),
                         ("/usr/ erase", ["Tree::erase"])):
        script(page, "document.getElementById('search').select()")
        page.find("#search").send_keys(words)
        assert page.functions() == found


def test_the_page_stays_while_typing_and_in_the_top_bar(page):
    page.open([EVENTS[0], *MANY])
    page.click("nav a", "Flame graph")
    place = page.each("#flame", "node.getBoundingClientRect().top")
    page.press("/", "f59")
    assert page.functions() == ["f59"]
    page.press(TAB, TAB)
    page.find("#theme").send_keys(SHIFT, TAB)

    assert page.each(":focus", "node.id") == ["event"]
    assert page.each("#flame", "node.getBoundingClientRect().top") == place
    assert script(page, "return scrollY") > 0


def test_hottest_first_is_of_the_chosen_event_and_shows_its_column(phone):
    phone.open([*(("event", f"e{i}", 10, -1) for i in range(20)), ("image", "/bin/app"),
                ("symbol", "other", *[1000] * 19, 400), ("symbol", "hot", *[0] * 19, 600)])
    phone.click("#event-list .label", "e19")
    script(phone, "document.getElementById('function-table').scrollLeft = 0")
    phone.click("button", "Hottest first")

    assert phone.functions()[0] == "hot"
    assert 150 < phone.each(".cell.chosen", "node.getBoundingClientRect().right")[0] < 390


def test_the_arrow_and_the_legend_follow_the_view(page):
    page.open(APP, "--metric=ratio=misses/cycles")
    heading = page.texts("#function-table .slanted")[-1]
    page.click("#function-table .slanted > span", heading)
    page.click("button", "Counts")

    assert page.texts("[aria-sort]") == [heading] and heading.endswith("ratio")
    assert page.each("[aria-sort]", "getComputedStyle(node, '::after').textAlign") == ["center"]
    assert "percent" not in page.find("#functions .legend").text


def test_a_tooltip_goes_on_scrolling_and_searching(page):
    page.open([EVENTS[0], *MANY])
    assert point_at(page, "#function-table .cell")
    page.press("/", "f")
    assert page.tip() == []

    page.tab_to("function-table")
    page.press(DOWN, RIGHT)
    assert page.tip()
    page.browser.execute_async_script(
        "addEventListener('scroll', () => arguments[0]());"
        "requestAnimationFrame(() => scrollBy(0, -40))")
    assert page.tip() == []


def test_tooltips_give_seconds_warnings_and_reasons(page):
    page.open([("event", "cpu-clock", 10**6, -1), ("kind", "clock"), ("event", "misses", 10, -1),
               ("note", 2, "beware"), ("image", "/bin/app"), ("symbol", "f", 456 * 10**5, 0),
               ("symbol", "g", 0, 10)], "--metric=ratio=cpu-clock/misses")

    assert page.texts("#event-list .estimate")[0] == "4.56 s"
    assert point_at(page, "#event-list .total")[1] == "4.56 s"
    assert "beware" in " ".join(point_at(page, "#function-table .slanted:nth-child(3) > span"))
    row = page.functions().index("f")
    assert page.row("f")[2] == "n/a"
    assert point_at(page, f"#function-table_{row}_2")[3] not in ("not measured", "not known")


def test_the_head_names_each_session_and_the_damaged_one(page, sh):
    make_session(sh, APP, "good")
    make_session(sh, [*APP, ("unfinished",)], "bad")
    show(page, "session:good,bad")

    assert sorted(text.split("/")[-1] for text in page.texts("#sessions li")) == [
        "bad (damaged): app", "good: app"]


@pytest.mark.parametrize("option, name", [("-e", "rare"), ("-i", "parse")])
def test_the_head_names_what_an_option_chose(page, option, name):
    page.open(APP, option, name)

    assert name in page.find("#facts").text


def test_the_banner_says_what_is_selected_and_gives_the_exact_command(page, sh):
    page.open([("event", "cycles", 100, -1), ("image", "/bin/app"), ("symbol", "idle", 100),
               ("during", 50, 99), ("symbol", "work", 900),
               ("mark", "begin", 50 * MS, 1, 1, "busy"), ("mark", "end", 100 * MS, 1, 1, "busy")])
    page.click("#phase-table .symbol", "busy")
    assert page.texts("#banner b, #banner .chip") == ["Selected", "phase busy×"]
    assert page.row("work") == ["90"]

    page.browser.get(page.browser.current_url + "&time=0.06&time=0.08")
    assert "Approximate" in page.find("#banner").text
    exact = sh.run("sh", "-c", page.texts("#exact-command")[0] + " --format=json").stdout
    estimate = numbers(point_at(page, "#function-table .cell")[3:4])[0]
    assert estimate == approx(json.loads(exact)["symbols"][0]["events"][0]["estimate"], rel=0.01)
    assert "approximate" in page.tip()[4]
    page.click("button", "Show all")
    assert page.row("work") == ["82"] and not page.find("#banner").is_displayed()


@needs_tables
def test_the_top_down_tree_leads_the_page_and_is_in_the_panel(page, sh):
    replay(sh, "AuthenticAMD-25-11-1", 1, 0.5)
    run, function = sh.report("--topdown")["topdown"][:2]
    show(page)
    page.click(NAMES, function["name"])

    assert page.each("section", "node.id")[0] == "topdown"
    for place, truth in (("#topdown", run), ("#panel", function)):
        assert page.texts(f"{place} .verdict") == [truth["verdict"]]
        assert page.each(f"{place} .node .estimate", "parseFloat(node.textContent)") == approx(
            [node["estimate"] for node in truth["nodes"]], abs=0.051)
