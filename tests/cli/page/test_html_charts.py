# SPDX-License-Identifier: GPL-2.0-or-later
"""The page's flame graph and timeline, on sessions whose contents are known exactly."""

from collections import Counter

import pytest
from pytest import approx

import test_html
from test_html import DOWN, END, ENTER, ESCAPE, EVENTS, HOME, LEFT, MS, RIGHT, STACKS

browser, page = test_html.browser, test_html.page

SHIFT = "\ue008"
CYCLES = ("event", "cycles", 100, -1)
SPIKE = [CYCLES, ("image", "/bin/app"), ("symbol", "steady", 100),
         ("during", 50, 99), ("symbol", "spike", 900)]


def program(pid, name, reads):
    return [("task", pid, pid, 0), ("comms", name, name), ("image", f"/bin/{name}"),
            ("symbol", "main", 0), ("symbol", "read", 0), ("stack", "read,main", reads)]


PIPELINE = [CYCLES, ("depth", 8), *program(1, "cat", 500), *program(2, "sort", 300),
            *program(3, "uniq", 200)]


def activities(*rows):
    marks = [("mark", kind, round(at * MS), 1, thread, name) for thread, name, start, end in rows
             for kind, at in (("begin", start), ("end", end))]
    return sorted(marks, key=lambda mark: mark[2])


def widths(page):
    return {name: width for name, _, width in page.frames()}


def selected_time(page):
    return page.browser.execute_script("return store.view.selection.time")


def place(page, selector, along):
    """A point on a track, some part of the way along the axis."""
    page.each(selector, "node.scrollIntoView({block: 'center'})")
    page.browser.execute_async_script("requestAnimationFrame(arguments[0])")
    box = page.each(f"{selector} svg", "node.getBoundingClientRect().toJSON()")[0]
    return dict(type="pointerMove", duration=0, x=round(box["x"] + along * box["width"]),
                y=round(box["y"] + box["height"] / 2))


def pointer(page, *actions, kind="mouse"):
    page.browser.execute("actions", {"actions": [
        dict(type="pointer", id=kind, parameters={"pointerType": kind}, actions=actions)]})


PRESS, RELEASE = (dict(type=kind, button=0) for kind in ("pointerDown", "pointerUp"))


def folded(sh, *argv):
    lines = sh.run("opreport", "--format=folded", *argv).stdout.splitlines()
    leaves: Counter[str] = Counter()
    for stack, events in (line.rsplit(" ", 1) for line in lines):
        leaves[stack.split(";")[-1]] += int(events)
    return leaves


def test_each_program_of_a_pipeline_has_a_subtree_and_can_be_chosen(page):
    page.open(PIPELINE)
    assert [(name.split()[0], depth, width) for name, depth, width in page.frames()[1:]] == [
        (name, depth, width) for command, width in (("cat", 50), ("sort", 30), ("uniq", 20))
        for depth, name in enumerate((command, "main", "read"), 1)]

    page.click("#choose-process option", "sort (2)")
    assert [(name.split()[0], width) for name, _, width in page.frames()] == [
        ("all", 100), ("sort", 100), ("main", 100), ("read", 100)]


def test_the_zoom_outlives_a_change_of_event_and_a_reload(page):
    page.open(STACKS)
    page.click(".frame", "parse")
    page.click("#event option", "misses")
    zoomed = [["parse", 3, 100], ["lookup", 4, 50]]
    assert page.frames()[3:] == zoomed

    page.requests()
    page.browser.refresh()
    assert page.frames()[3:] == zoomed


def test_inverting_searching_and_opening(page):
    page.open(STACKS)
    page.click("button", "Invert")
    assert [frame for frame in page.frames() if frame[1] == 1] == [
        ["parse", 1, 63], ["lookup", 1, 38]]

    page.click(".frame", "lookup")
    assert (widths(page)["work()"], widths(page)["parse"]) == (67, 33)
    page.click(".frame", "lookup")
    assert "lookup" in page.find("#panel").text

    # Both parse and lookup match, and a stack with both counts once.
    page.press("/", "p /")
    assert "100% of all" in page.texts("#flame-matches")[0]
    page.find("#search").clear()
    page.find("#search").send_keys("work")
    assert "25% of all" in page.texts("#flame-matches")[0]


def test_kinds_of_frame_differ_and_the_legend_names_them(page):
    page.open([CYCLES, ("depth", 8), ("image", "/bin/app"), ("symbol", "f", 0),
               ("cut", "lost", 1), ("stack", "f,lost", 100)])
    looks = page.each(".frame", "getComputedStyle(node).background")

    assert page.texts("#flame-legend > *") == ["process", "user code", "stack cut short"]
    assert len(set(looks[1:])) == 3
    assert ["gradient" in look for look in looks] == [False, False, True, False]


def test_no_frame_of_a_window_passes_its_root(page, sh):
    """The window holds more samples than its share of the slices' counts."""
    window = "time:0.0504-0.0526"
    page.open([CYCLES, ("depth", 8), ("image", "/bin/app"), ("symbol", "main", 0),
               ("symbol", "f", 0), ("stack", "f,main", 1000)], window)
    page.tab_to("frames")
    page.press(DOWN, DOWN, DOWN)

    assert page.tip()[0] == "f" and page.tip()[2] == f"{folded(sh, window)['f']:,} (100%)"


@pytest.mark.parametrize("kind", ["mouse", "touch"])
def test_dragging_selects_a_time(page, sh, kind):
    page.open(SPIKE)
    start, middle, end = (place(page, ".track.large", along) for along in (0.695, 0.5, 0.405))
    pointer(page, start, PRESS, middle, end, RELEASE, kind=kind)
    truth = folded(sh, "time:0.04-0.07")

    assert selected_time(page) == approx([0.04, 0.07])
    assert widths(page)["spike"] == round(100 * truth["spike"] / sum(truth.values())) == 86


def test_the_keys_select_a_time(page):
    page.open(SPIKE)
    page.tab_to("tracks")
    page.press(HOME, RIGHT)
    page.find("#tracks").send_keys(SHIFT, RIGHT, RIGHT, LEFT)
    bins = page.browser.execute_script("return report.timeline.bins")

    assert selected_time(page) == [bins[1][0], bins[2][1]]
    assert "spike" not in widths(page)
    page.press(ESCAPE)
    assert widths(page)["spike"] == 82
    page.press(END, ENTER)
    assert widths(page)["spike"] == 90


def test_the_axis_is_the_window(page):
    page.open([*SPIKE, *activities((1, "long", 1, 99))], "time:0.04-0.06")
    ticks = [float(tick.split()[0]) for tick in page.texts(".axis div span")]

    assert ticks[0] == 0.04 and 0.055 < ticks[-1] < 0.06


def test_the_tooltip_follows_onto_a_lane_and_misses_no_short_phase(page):
    page.open([*SPIKE, *activities((1, "blink", 20.01, 20.02))])
    pointer(page, place(page, ".track.large", 0.205))
    assert page.tip()[0] == "cycles" and page.tip()[-1] == "phases: blink"

    pointer(page, place(page, ".track.phase", 0.205))
    assert page.tip()[0] == "blink" and "ran in this stretch" in page.tip()
    pointer(page, place(page, ".track.phase", 0.8))
    assert "did not run in this stretch" in page.tip()


def test_phases_nest_under_their_threads_and_a_lane_selects(page):
    page.open([*SPIKE, *activities((1, "request", 10, 90), (1, "parse", 20, 30),
                                   (1, "commit", 50, 80), (1, "sync", 60, 70),
                                   (2, "sync", 55, 65))])
    lanes = page.each(".track:is(.thread, .phase) > span",
                      "[node.textContent.match(/(\\w+)\\)?$/)[1], "
                      "node.style.getPropertyValue('--depth')]")

    assert lanes == [["1", ""], ["request", "1"], ["parse", "2"], ["commit", "2"], ["sync", "3"],
                     ["2", ""], ["sync", "1"]]
    page.click(".track.phase > span", "commit")
    assert page.texts("#choose-phase :checked") == ["commit"]
    assert widths(page)["spike"] == 90


def test_phases_whose_long_names_differ_late_get_distinct_lanes(page):
    stem = "a_long_name_of_a_phase_" * 2
    page.open([*SPIKE, *activities((1, stem + "reads", 10, 20), (1, stem + "writes", 30, 40))])
    labels = page.each(".track.phase > span",
                       "node.scrollWidth <= node.clientWidth && node.textContent")

    assert labels[0].endswith("reads") and labels[1].endswith("writes")


def test_many_threads_share_their_lanes(page):
    page.open([*SPIKE, *activities(*(row for thread in range(1, 40) for row in (
        (thread, "outer", 10, 90), (thread, "inner", 20, 30))))])

    assert page.texts(".track:is(.thread, .phase) > span") == ["all threads", "outer", "inner"]
    assert page.each(".track.phase > span", "node.style.getPropertyValue('--depth')") == ["1", "2"]


def test_a_process_that_runs_another_program_is_chosen_apart(page):
    page.open([CYCLES, ("depth", 8), *program(1, "sh", 100), *program(1, "sort", 300)])
    page.click("#choose-process option", "sort (1)")
    page.requests()
    page.browser.refresh()

    assert widths(page)["sort (1)"] == 100 and "sh (1)" not in widths(page)


def test_choosing_a_thread(page):
    page.open([EVENTS[0], ("image", "/bin/app"), ("comms", "app", "main"), ("symbol", "f", 300),
               ("task", 1, 2, 0), ("comms", "app", "worker"), ("image", "/bin/app"),
               ("symbol", "g", 100)])
    page.click("#choose-thread option", "worker (2)")

    assert widths(page)["g"] == 100 and "f" not in widths(page)
