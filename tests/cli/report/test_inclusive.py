# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport --children and --callers, and the choice of rows, order and format."""

import json

import pytest
from pytest import approx

from harness import program
from reports import on_terminal, records, symbols, text
from sessions import make_session

FUNCTIONS = [("depth", 16), ("image", "/bin/app"),
             *[("symbol", name) for name in ("main", "work", "walk", "leaf")]]
STACKS = [("event", "a", 10, 0), ("event", "b", 10, 1), *FUNCTIONS,
          ("stack", "leaf,walk,walk,walk,work,main", 50, 10), ("stack", "leaf,work,main", 30, 0),
          ("stack", "walk,main", 20, 90)]


def test_children_are_sorted_by_inclusive_cost_with_recursion_once(sh):
    make_session(sh, STACKS)
    rows = sh.report("-l", "--children")["symbols"]
    assert [(row["symbol"], row["inclusive"][0]["estimate"], row["events"][0]["estimate"])
            for row in rows] == [("main", 10000, 0), ("leaf", 8000, 8000), ("work", 8000, 0),
                                 ("walk", 7000, 2000)]
    lines = [line.split() for line in text(sh, "--children", "-n", "-t75").splitlines() if line]
    assert [(words[0], words[2], words[4]) for words in lines] == [
        ("100.00%", "0%", "main"), ("80.00%", "80.00%", "leaf"), ("80.00%", "0%", "work"),
        ("100.00%", "90.00%", "walk"), ("100.00%", "0%", "main")]
    assert [(row["relation"], row["estimate"]) for row in records(sh, "--children")
            if (row["symbol"], row["event"]) == ("walk", "a")
            ] == [("self", "2000"), ("inclusive", "7000")]
    assert symbols(sh, "-c", "-t95", "event:a") == ["main"]


def test_callers_form_a_tree(sh):
    make_session(sh, STACKS)
    tree = [(0, "leaf", 8000), (1, "walk", 5000), (2, "work", 5000), (3, "main", 5000),
            (1, "work", 3000), (2, "main", 3000)]
    assert [(row["depth"], row["symbol"], row["events"][0]["estimate"])
            for row in sh.report("--callers=leaf")["caller_tree"]] == tree
    assert [(int(row["depth"]), row["symbol"], int(row["estimate"]))
            for row in records(sh, "--callers=leaf", "-t40") if row["event"] == "a"] == tree[:4]
    assert [line[24:-7] for line in text(sh, "-n", "--callers=walk", "event:a").splitlines()] == [
        "walk", "+ work", "  main", "+ main"]
    assert "did you mean 'leaf'" in sh.refused("opreport", "--callers=laef")


@pytest.mark.parametrize("option", ["--children", "--callers=f0"])
def test_long_names_and_many_events_fit_a_terminal(sh, option):
    names = ["f0", *[f"f{i}" + "x" * 200 for i in range(1, 40)]]
    make_session(sh, [*[("event", f"e{i}", 10, -1) for i in range(32)], ("depth", 64),
                      ("image", "/bin/app"), *[("symbol", name) for name in names],
                      *[("stack", ",".join([*names[:i], names[-1]]), *[1] * 32)
                        for i in range(1, 39)]])
    for width in (80, 120):
        lines = on_terminal(sh, width, option)
        assert len(lines) > 20 and max(map(len, lines)) <= width


def test_any_column_passes_the_threshold_and_an_event_sorts(sh):
    make_session(sh, STACKS)
    assert symbols(sh, "-t50") == ["leaf", "walk"]
    assert symbols(sh, "-t85") == ["walk"]
    assert symbols(sh, "--sort=B") == ["walk", "leaf"]
    assert text(sh, "-ln", "--sort=b").split()[1] == "90.0000"
    assert "unknown --sort value" in sh.refused("opreport", "--sort=c")


def test_the_output_name_chooses_the_format(sh):
    make_session(sh, STACKS)
    for argv, start in ((["x.HTML"], "<!doctype html"), (["x.csv"], "image,"),
                        (["x.json"], '{"schema"'), (["y.json", "--format=csv"], "image,"),
                        (["x.txt"], "cpu")):
        text(sh, "-o", *argv)
        assert (sh.directory / argv[0]).read_text().lower().startswith(start)
    text(sh, "--sessions", "-o", "list.json")
    assert json.loads((sh.directory / "list.json").read_text())["sessions"]


def test_inclusive_shares_of_a_live_program(sh):
    sh.record(["--event=page-faults:7", "--callgraph=64", "--unwind=fp"], program("call_tree"))
    rows = {row["symbol"]: row["inclusive"][0] for row in sh.report("--children")["symbols"]}
    for name, faults in (("touch", 1000), ("left", 600), ("right", 400), ("descend", 400)):
        assert rows[name]["estimate"] == approx(faults, abs=30)
        assert rows[name]["low"] <= faults <= rows[name]["high"]
