# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport --callgraph, on sessions with known stacks and on a live program."""

import re

import pytest
from pytest import approx

from harness import program
from reports import records, text
from sessions import make_session

FUNCTIONS = [("image", "/bin/app"), ("symbol", "main"), ("symbol", "work"), ("symbol", "walk"),
             ("image", "/lib/libm.so.6"), ("symbol", "exp")]
ONE_EVENT = [("event", "e", 10, -1), ("depth", 16), *FUNCTIONS]
RULE = "-" * 79


def calls(row, direction, column=0):
    return {call["symbol"]: call["events"][column]["estimate"] for call in row[direction]}


def entries(sh, *argv):
    return {row["symbol"]: row for row in sh.report("-c", *argv)["symbols"]}


def test_text_has_oprofiles_layout(sh):
    make_session(sh, [*ONE_EVENT, ("stack", "work,main", 15), ("stack", "exp,work,main", 35)])
    assert text(sh, "-c").split("\n", 2)[2] == f"""\
samples  %        image name               symbol name
{RULE}
  350      100.000  app                      work
350      70.0000  libm.so.6                exp
  350      100.000  libm.so.6                exp [self]
{RULE}
  500      100.000  app                      main
150      30.0000  app                      work
  350      70.0000  libm.so.6                exp
  150      30.0000  app                      work [self]
{RULE}
0              0  app                      main
  500      100.000  app                      work
  0              0  app                      main [self]
{RULE}
"""


def test_calls_are_scaled_for_each_event(sh):
    make_session(sh, [("event", "a", 10, 0), ("event", "b", 5, 1), ("depth", 4), *FUNCTIONS,
                      ("stack", "exp,work,main", 30, 5), ("stack", "exp,walk,main", 10, 20)])
    rows = entries(sh)
    assert calls(rows["exp"], "callers", 0) == {"work": 3000, "walk": 1000}
    assert calls(rows["exp"], "callers", 1) == {"work": 500, "walk": 2000}
    assert calls(rows["main"], "callees", 1) == {"work": 500, "walk": 2000}
    inclusive = rows["walk"]["inclusive"][1]
    assert inclusive["samples"] == 200 and inclusive["low"] < 2000 < inclusive["high"]
    assert "  100      25.0000  400      80.0000  app                      walk\n" in text(sh, "-c")
    assert [(row["other_symbol"], row["estimate"]) for row in records(sh, "-c")
            if (row["symbol"], row["relation"], row["event"]) == ("exp", "caller", "b")
            ] == [("work", "500"), ("walk", "2000")]


def test_recursion_counts_once(sh):
    make_session(sh, [*ONE_EVENT, ("stack", "walk,walk,walk,work,walk,work,main", 10)])
    walk = entries(sh)["walk"]
    assert walk["inclusive"][0]["estimate"] == 1000
    assert calls(walk, "callers") == calls(walk, "callees") == {"walk": 1000, "work": 1000}


def test_nothing_beyond_an_unmapped_address_is_a_caller(sh):
    make_session(sh, [*ONE_EVENT, ("stack", "exp,junk,walk,main", 10)])
    rows = entries(sh)
    assert "walk" not in rows and "main" not in rows
    assert len(rows["exp"]["callers"]) == 1


@pytest.mark.parametrize("argv", [["-i", "work"], ["-e", "main,exp"]])
def test_chosen_symbols_keep_their_callers_and_callees(sh, argv):
    make_session(sh, [*ONE_EVENT, ("stack", "work,main", 15), ("stack", "exp,work,main", 35)])
    rows = entries(sh, *argv)
    assert list(rows) == ["work"]
    assert calls(rows["work"], "callers") == {"main": 5000}
    assert calls(rows["work"], "callees") == {"exp": 3500}


def test_threshold_applies_to_entries_and_within_groups(sh):
    make_session(sh, [*ONE_EVENT, ("stack", "exp,work,main", 99), ("stack", "exp,walk,main", 1)])
    report = text(sh, "-cn", "-t", "5")
    assert "walk" not in report
    assert re.findall(r"^\d.* (\w+)$", report, re.M) == ["exp", "main", "work"]


@pytest.mark.parametrize("depth, stack, warned", [
    (16, "exp", True), (16, "exp,work", True), (16, "exp,work,walk,junk", True),
    (16, "exp,work,walk", False), (16, "work,main,junk", False), (1, "exp,work", False)])
def test_short_stacks_are_pointed_out(sh, depth, stack, warned):
    make_session(sh, [*ONE_EVENT, ("depth", depth), ("stack", stack, 10)])
    assert ("frame-pointer" in sh.run("opreport", "-c").stderr) == warned


@pytest.mark.parametrize("argv", [["-c"], ["--format=folded"]])
@pytest.mark.parametrize("depth, warned", [(2, True), (3, False)])
def test_stacks_that_fill_the_depth_are_pointed_out(sh, argv, depth, warned):
    make_session(sh, [*ONE_EVENT, ("depth", depth), ("stack", "exp,walk,work", 10),
                      ("stack", "work,main", 30)])
    assert ("25% of the stacks fill" in sh.run("opreport", *argv).stderr) == warned


@pytest.mark.parametrize("argv", [["-c"], ["--format=folded"]])
@pytest.mark.parametrize("order", [1, -1])
def test_a_run_without_stacks_among_others_is_pointed_out(sh, argv, order):
    for run in [[*ONE_EVENT, ("stack", "work,main", 30)],
                [*ONE_EVENT, ("depth", 0), ("stack", "work", 10)]][::order]:
        make_session(sh, run)
    assert "25% of the samples have no callers" in sh.run("opreport", *argv).stderr


def test_choosing_no_function_is_an_error(sh):
    make_session(sh, [*ONE_EVENT, ("stack", "work,main", 10)])
    assert "no function passes" in sh.refused("opreport", "-c", "-i", "wrok")


def test_without_stacks_there_are_only_self_rows(sh):
    make_session(sh, [("event", "e", 10, -1), ("image", "/bin/app"), ("symbol", "main", 10)])
    result = sh.run("opreport", "-cn")
    assert "--callgraph" in result.stderr
    assert result.stdout.splitlines() == [
        RULE, "100      100.000  main", "  100      100.000  main [self]", RULE]


@pytest.mark.parametrize("argv", [["-c", "-d"], ["-c", "--summary"], ["-g"], ["-c", "--intervals"],
                                  ["-lg", "-p", "missing"], ["-lg", "-R", "missing"]])
def test_refusals(sh, argv):
    make_session(sh, [*ONE_EVENT, ("stack", "work,main", 10)])
    sh.refused("opreport", *argv)


@pytest.mark.parametrize("depth", [32, 200, 65535])
def test_live_arcs(sh, depth):
    sh.run("opcontrol", f"--callgraph={depth}", "--event=page-faults:1:0:0:1", "--",
           program("call_tree"))
    rows = entries(sh)
    assert calls(rows["touch"], "callers") == approx({"left": 600, "descend": 400}, rel=0.02)
    assert calls(rows["descend"], "callers") == approx({"right": 400, "descend": 400}, rel=0.02)
    assert rows["descend"]["inclusive"][0]["estimate"] == approx(400, rel=0.02)


def test_stacks_that_the_kernel_cut_are_pointed_out(sh):
    sh.run("opcontrol", "--callgraph=255", "--event=page-faults:1:0:0:1", "--",
           program("call_tree"), "300")
    assert "of the stacks fill the recorded depth" in sh.run("opreport", "-c").stderr


@pytest.mark.parametrize("reason, frame, cause", [
    (0, "[cut: too deep]", "raise --callgraph"),
    (1, "[cut: too large]", "part that is copied"),
    (2, "[cut: no unwind rule]", "neither unwind rules"),
    (3, "[cut: unreadable binary]", "could not be read"),
    (4, "[cut: unmapped address]", "no known mapping"),
    (99, "[cut: unknown reason]", "a later opmux")])
def test_a_cut_stack_hangs_under_its_reason(sh, reason, frame, cause):
    make_session(sh, [*ONE_EVENT, ("depth", 1), ("cut", "end", reason),
                      ("stack", "exp,work,end", 10), ("stack", "work,main", 30)])
    result = sh.run("opreport", "--format=folded")
    assert result.stdout == f"{frame};work;exp 1000\nmain;work 3000\n"
    warning, = re.findall("warning: .*", result.stderr)
    assert "25% of the stacks" in warning and cause in warning
    assert calls(entries(sh)["work"], "callers") == {frame: 1000, "main": 3000}
    assert frame in text(sh, "-c")
    assert frame in [row["other_symbol"] for row in records(sh, "-c")]
    assert "[cut]" not in text(sh, "-l") + sh.run("opreport", "-cg").stderr
