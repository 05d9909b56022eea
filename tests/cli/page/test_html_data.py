# SPDX-License-Identifier: GPL-2.0-or-later
"""What the HTML report's selections come to, against opreport's own figures and known truth."""

import json
import shlex
import shutil

import pytest
from pytest import approx

import test_html
from pipeline import replay
from sessions import make_session
from vendor_tables import needs_tables

browser = test_html.browser

MS = 1000000
KEYS = ("estimate", "low", "high", "samples")
EVENTS = [("event", "cycles", 100, 0), ("event", "misses", 10, 1)]
METRIC = "--metric=ratio=misses/cycles"
PIPELINE = [
    *EVENTS, ("slices", 64), ("depth", 8),
    ("task", 10, 10, 0), ("image", "/bin/zip"),
    *(("symbol", name, 0, 0) for name in ("main", "pack", "walk", "spike")),
    ("stack", "pack,main", 500, 10), ("stack", "pack,walk,walk,main", 200, 30),
    ("task", 10, 11, 0), ("comms", "zip", "worker"), ("stack", "walk,main", 100, 20),
    ("during", 20, 29), ("stack", "spike,main", 3000, 0), ("during", 0, 63),
    ("task", 20, 20, 0), ("image", "/bin/sum"), ("symbol", "start", 0, 0), ("symbol", "add", 0, 0),
    ("stack", "add,start", 400, 40),
    ("mark", "begin", 8 * MS, 10, 10, "a,b*"), ("mark", "end", 40 * MS, 10, 10, "a,b*"),
]
PRELUDE = """
    const chosen =
        select({ time: null, phase: null, process: null, thread: null, ...arguments[0] });
    const named = name => functionNames.findIndex(row => row.name === name);
    const calls = list => list.map(call => [functionNames[call.fn].name, call.events]);
    const outline = frame => [frame.events, Object.fromEntries(
        frame.children.map(child => [child.name, outline(child)]))];
    const byName = get =>
        Object.fromEntries(chosen.rows.map(fn => [functionNames[fn].name, get(fn)]));
"""


class Page:
    def __init__(self, browser, sh):
        self.browser, self.sh = browser, sh

    def open(self, statements, *argv):
        if statements:
            make_session(self.sh, statements)
        self.sh.run("opreport", "--format=html", "-o", "report.html", *argv)
        self.browser.get((self.sh.directory / "report.html").as_uri())

    def ask(self, expression, **narrowing):
        return json.loads(self.browser.execute_script(
            f"{PRELUDE} return JSON.stringify({expression})", narrowing))

    def exact_report(self, narrowing, *argv):
        return self.sh.report(*argv, *shlex.split(self.ask("chosen.command", **narrowing))[1:])


@pytest.fixture
def page(browser, sh):
    yield Page(browser, sh)
    assert browser.get_log("browser") == []


def brief(figures):
    return [[figure[key] for key in KEYS] for figure in figures]


def test_a_process_a_thread_and_a_phase_have_the_figures_of_their_commands(page):
    page.open(PIPELINE, METRIC)

    for narrowing in ({}, {"process": 0}, {"process": 1}, {"thread": 1}, {"phase": 0}):
        report = page.exact_report(narrowing, METRIC)
        exact, totals, own, metrics, inclusive = page.ask("""[chosen.exact, chosen.totals,
            byName(fn => [0, 1].map(event => chosen.figures.get(fn, event))),
            byName(fn => chosen.metrics.get(fn, 0)),
            byName(fn => [0, 1].map(event => chosen.inclusive.get(fn, event)))]""", **narrowing)

        assert exact and brief(totals) == brief(report["events"])
        assert report["symbols"]
        for row in report["symbols"]:
            assert brief(own[row["symbol"]]) == brief(row["events"])
            for key in KEYS[:3]:
                assert metrics[row["symbol"]][key] == approx(row["metrics"][0][key], rel=1e-5)
        for row in page.exact_report(narrowing, "--children")["symbols"]:
            assert brief(inclusive[row["symbol"]]) == brief(row["inclusive"])


def test_a_time_range_finds_the_spike_and_says_that_it_is_approximate(page):
    page.open(PIPELINE)

    for narrowing in ({"time": [0.021, 0.029]}, {"time": [0.021, 0.029], "process": 0}):
        truth = {row["symbol"]: row["events"][0] for row in page.exact_report(narrowing)["symbols"]}
        exact, notes, time, own = page.ask(
            "[chosen.exact, chosen.notes, chosen.time, byName(fn => chosen.figures.get(fn, 0))]",
            **narrowing)

        assert not exact and "approximate" in notes[0] and time == approx([0.02, 0.03])
        assert own["spike"]["approximate"] and own["spike"]["low"] is None
        assert own["spike"]["estimate"] == approx(truth["spike"]["estimate"], rel=0.15)
        assert {name: figure["samples"] for name, figure in own.items() if figure["samples"]} == \
            {name: figure["samples"] for name, figure in truth.items()}
    assert "spike" not in page.ask("byName(() => 0)", time=[0.04, 0.06])


def test_each_process_has_a_tree_and_recursion_counts_once(page):
    page.open([("event", "cycles", 100, 0), ("slices", 10), ("depth", 8),
               ("task", 10, 10, 0), ("image", "/bin/zip"),
               *(("symbol", name, 0) for name in ("main", "walk", "read")),
               ("stack", "read,walk,walk,walk,main", 300),
               ("task", 20, 20, 0), ("comms", "zip", "zip"), ("stack", "read,main", 100)])

    assert page.ask("outline(chosen.tree(0))[1]['zip (20)']") == \
        [1000, {"main": [1000, {"read": [1000, {}]}]}]
    assert page.ask("outline(chosen.tree(0, true))[1].read[1].main") == \
        [1000, {"zip (20)": [1000, {}]}]
    assert page.ask("calls(chosen.callers(named('read'), 0))") == [["walk", 3000], ["main", 1000]]
    assert dict(page.ask("calls(chosen.callees(named('walk'), 0))")) == {"walk": 3000, "read": 3000}
    assert page.ask("chosen.matching(0, fn => fn !== named('main'))") == 4000
    assert page.ask("chosen.inclusive.get(named('walk'), 0).estimate") == 3000


def test_samples_that_come_to_more_than_the_count_are_scaled_down(page):
    page.open([("event", "cycles", 1000, 0), ("slices", 3), ("pending", 900), ("depth", 4),
               ("image", "/bin/app"), ("symbol", "f", 400)])

    assert page.ask("[chosen.totals[0].estimate, chosen.tree(0).events, chosen.tree(0).samples]") \
        == [1200, 1200, 2]


def test_the_axis_is_the_window_though_a_phase_crosses_it(page):
    page.open(PIPELINE, "time:0.02-0.03")

    assert page.ask("[report.timeline.start, report.timeline.end]") == approx([0.02, 0.03])
    assert page.ask("chosen.command", time=[0.02, 0.03]).count("time:") == 1
    page.open(None, "time:0.01-0.03,0.04-0.06")
    assert page.ask("chosen.command", time=[0.02, 0.05]) == "opreport -l time:0.02-0.03,0.04-0.05"


def test_a_metric_says_why_it_is_unknown(page):
    page.open([("event", "cycles", 100, 0), ("event", "quiet", 10**9, 0), ("event", "never", 1, 1),
               ("event", "misses", 1, 0), ("slices", 1), ("image", "/bin/app"),
               ("symbol", "f", 1000, 5, 5, 0), ("symbol", "g", 1000, 0, 0, 5)],
              "--metric=a=quiet/cycles", "--metric=b=never/cycles", "--metric=c=cycles/misses",
              "--metric=d=cycles/duration_time")
    reasons = page.ask("[0, 1, 2, 3].map(metric => chosen.metrics.get(named('f'), metric).reason)")

    for reason, words in zip(reasons, ("no sample says", "not measured", "zero", "elapsed time")):
        assert words in reason


def test_the_head_names_filters_and_the_damaged_session(page, sh):
    make_session(sh, PIPELINE, name="good")
    make_session(sh, [*PIPELINE, ("unfinished",)], name="bad")
    page.open(None, "-l", "-e", r"pack,f(a\,b)", "session:good,bad")
    facts, sessions = page.ask("[report.facts, report.sessions]")

    assert {"Without the function pack", "Without the function f(a,b)"} <= set(facts)
    assert {session["name"].split("/")[-1]: (session["commands"], session["damaged"])
            for session in sessions} == {"good": (["app"], False), "bad": (["app"], True)}
    assert {row["symbol"] for row in page.exact_report({})["symbols"]} == {"walk", "spike", "add"}


@needs_tables
def test_top_down_trees_are_the_reports(page, sh):
    replay(sh, "GenuineIntel-6-8F-8", 1, 0.3)
    page.open(None)
    subjects = sh.report("--topdown")["topdown"]
    trees = page.ask("byName(fn => chosen.topdown(fn))")
    trees[""] = page.ask("chosen.topdown(null)")

    assert len(subjects) > 1
    for subject in subjects:
        tree = trees[subject["name"]]
        assert tree["verdict"] == subject["verdict"]
        assert tree["nodes"] == [approx(node) for node in subject["nodes"]]


def test_too_many_cells_lose_time_steps_and_callers_but_no_events(page):
    names = [f"f{i}" for i in range(150)]
    page.open([*(("event", f"e{i}", 10, 0) for i in range(8)), ("slices", 500), ("depth", 4),
               ("image", "/bin/app"), *(("symbol", name) for name in names),
               *(("stack", f"{inner},{outer}", *[1] * 8)
                 for inner in names[:14] for outer in names)])
    cells = page.ask("{ stride: report.cells.stride, pruned: report.cells.pruned }")
    notes, root, own = page.ask("""[chosen.notes.join(), chosen.tree(7).events,
        chosen.figures.get(named("f3"), 7).estimate]""", time=[0, 0.5])

    assert cells == {"stride": 2, "pruned": True}
    assert "steps of 2 bins" in notes and "callers left out" in notes
    assert (root, own) == (500 * 14 * 150, 500 * 150)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a compiler")
def test_inlined_frames_are_told_apart_and_lines_are_found(page, sh):
    (sh.directory / "touch.c").write_text("""static volatile char pages[500][65536];
        static inline __attribute__((always_inline)) void touch(int i) { pages[i][0] = 1; }
        int main(void) {
            for (int i = 0; i < 500; i++) if (i % 5) touch(i);
            for (int i = 0; i < 500; i += 5) pages[i][0] = 1;
        }""")
    sh.run("cc", "-g", "-o", "touch", "touch.c")
    sh.record(["--callgraph=4", "--event=page-faults:1:0:0:1"], "./touch")
    page.open(None)
    kinds, lines, own, inclusive = page.ask("""[byName(fn => report.names[fn][2]),
        chosen.lines(named("main"), 0), byName(fn => chosen.figures.get(fn, 0).samples),
        byName(fn => chosen.inclusive.get(fn, 0).samples)]""", time=[0, 1000])
    inlined = next(name for name in kinds if name.startswith("touch"))

    assert (kinds["main"], kinds[inlined]) == ("user", "inlined")
    assert lines[0]["place"].endswith("/touch.c:4")
    assert lines[0]["figure"]["samples"] == inclusive[inlined] > own[inlined] == 0
    assert own["main"] == sum(line["figure"]["samples"] for line in lines)

    panel, legend = page.browser.execute_script("""
        store.update({ chosen: functionNames.findIndex(row => row.name === "main") });
        return ["#lines .entry", "#flame-legend > *"].map(selector =>
            [...document.querySelectorAll(selector)].map(node => node.textContent))""")
    assert [text[text.index("touch.c"):] for text in panel[:2]] == ["touch.c:4", "touch.c:5"]
    assert "inlined" in legend
