# SPDX-License-Identifier: GPL-2.0-or-later
"""Who ran: --by, comm:, and the names in exports."""

import re
import shutil

import pytest
from pytest import approx

from harness import program
from reports import on_terminal, records, text
from sessions import ONE_EVENT, TWO_EVENTS, make_session

# 100,000 events. Thread 12 is renamed, and pid 10 later belongs to another program of one name.
TASKS = [
    ("event", "e", 70, -1),
    ("task", 10, 11, 0), ("comms", "server", "req-worker"), ("cgroup", "/web"),
    ("image", "/bin/server"), ("symbol", "parse", 300), ("symbol", "reply", 100),
    ("task", 20, 12, 1), ("comms", "db", "before"), ("cgroup", "/db"), ("image", "/bin/db"),
    ("during", 0, 49), ("symbol", "load", 600),
    ("comms", "db", "after"), ("during", 50, 99), ("symbol", "query", 400),
    ("task", 10, 11, 1), ("comms", "server", "req-worker"), ("image", "/opt/server"),
    ("symbol", "other", 200),
]


def shares(sh, *argv):
    return [(group["name"], group["events"][0]["percent"]) for group in sh.report(*argv)["groups"]]


@pytest.mark.parametrize("by, truth", [
    ("thread", [("req-worker", 40), ("before", 30), ("after", 20), ("req-worker", 10)]),
    ("process", [("db", 50), ("server", 40), ("server", 10)]),
    ("cpu", [("cpu1", 60), ("cpu0", 40)]),
    ("cgroup", [("/db", 50), ("/web", 40), ("(unknown)", 10)]),
])
def test_each_group_has_its_share_and_interval_in_every_format(sh, by, truth):
    make_session(sh, TASKS)
    groups = sh.report(f"--by={by}")["groups"]
    rows = records(sh, f"--by={by}")
    lines = text(sh, f"--by={by}", "-n").splitlines()

    assert len(groups) == len(truth)
    for (name, percent), group, row, line in zip(truth, groups, rows, lines):
        figure = group["events"][0]
        share, low, high = map(float, re.match(r" *(\S+)% +(\S+) to (\S+)", line).groups())
        assert group["name"] == row["name"] == name and f"  {name}" in line
        assert [figure["percent"], float(row["percent"]), share] == approx([percent] * 3, abs=0.2)
        assert figure["low"] < 1000 * percent < figure["high"]
        assert percent - 5 < low < percent < high < percent + 5


def test_groups_have_ids_and_functions(sh):
    make_session(sh, TASKS)
    first = sh.report("--by=thread", "-l")["groups"][0]

    assert (first["tgid"], first["tid"], first["process"], first["application"]) == (
        10, 11, "server", "/bin/server")
    assert [(row["symbol"], round(row["events"][0]["percent"])) for row in first["symbols"]] == [
        ("parse", 30), ("reply", 10)]
    assert [(row["name"], row["tgid"], row["symbol"])
            for row in records(sh, "--by=process", "-l", "-t", 25)] == [
        ("db", "20", "load"), ("server", "10", "parse")]
    assert re.search(r"10 +11  req-worker \(server\)\n.* parse in server\n.* reply in server\n",
                     text(sh, "--by=thread", "-l"))


def test_comm_selects_threads_and_whole_processes(sh):
    make_session(sh, TASKS)

    assert shares(sh, "--by=thread", "comm:aft*") == [("after", 100)]
    assert [name for name, _ in shares(sh, "--by=thread", "comm:db")] == ["before", "after"]
    assert "after, before, db, req-worker, server" in sh.refused("opreport", "comm:nobody")


def test_without_names_the_executable_stands_in(sh):
    make_session(sh, TWO_EVENTS)

    assert shares(sh, "--by=thread", "comm:app") == [("app", 100)]
    assert "hold no cgroups" in sh.run("opreport", "--by=cgroup").stderr


def test_each_event_has_a_list_and_sort_chooses_the_first(sh):
    make_session(sh, TWO_EVENTS)

    assert re.findall(r"^(\w+): ", text(sh, "--by=cpu", "--sort=misses"), re.M) == [
        "misses", "ticks_of_the_clock"]


def test_odd_names_stay_text(sh):
    make_session(sh, [*ONE_EVENT, ("comms", "=a,b", r"\033[2J;\377\n"), ("symbol", "f", 10)])
    shown = r"\x1b[2J;\xff\x0a"

    assert shares(sh, "--by=thread", f"comm:{shown}") == [(shown, 100)]
    assert text(sh, "--by=thread").endswith(f"{shown} (=a,b)\n")
    assert [(row["name"], row["process"]) for row in records(sh, "--by=thread")] == [
        (shown, "'=a,b")]
    assert text(sh, "--by=thread", "--format=folded") == r"=a,b;\x1b[2J\x3b\xff\x0a;f 1000" "\n"


def test_folded_stacks_take_a_root(sh):
    make_session(sh, TASKS)

    assert "db;after;query 19950\n" in text(sh, "--format=folded", "--by=thread")
    assert "db;query 19950\n" in text(sh, "--format=folded", "--by=process")
    assert "\nquery 19950\n" in text(sh, "--format=folded")


@pytest.mark.skipif(not shutil.which("go"), reason="go is missing")
@pytest.mark.parametrize("label, functions", [
    ("thread=after", {"query"}), ("process=db", {"load", "query"}),
    ("pid=10", {"parse", "reply", "other"}), ("cgroup=/web", {"parse", "reply"})])
def test_pprof_has_labels(sh, label, functions):
    make_session(sh, TASKS)
    sh.run("opreport", "--format=pprof", "-o", "out.pb.gz")
    top = sh.run("go", "tool", "pprof", "-top", f"-tagfocus={label}", "out.pb.gz").stdout

    assert set(re.findall(r"%  (\w+)$", top, re.M)) == functions


@pytest.mark.parametrize("width", [80, 120])
def test_a_terminal_gets_the_top_rows_within_its_width(sh, width):
    tasks = [statement for i in range(30) for statement in [
        ("task", 4000000, 4000000 + i, 0), ("comms", "p" * 15, r"\377" * 15), ("image", "/bin/app"),
        ("symbol", "f" * 200, 10 ** 9, 10 ** 9)]]
    make_session(sh, [("event", "a" * 200, 10 ** 9, -1), ("event", "b", 10 ** 9, -1), *tasks])
    lines = on_terminal(sh, width, "--by=thread", "-l")

    assert max(len(re.sub("\x1b.*?m", "", line)) for line in lines) == width
    assert lines[-1].startswith("Rows left out: 20;")


@pytest.mark.parametrize("argv, why", [
    (["--by=user"], "use process, thread, cpu, cgroup"), (["--by=cpu", "--by=thread"], "twice"),
    (["--by=cpu", "-c"], "--by takes none"), (["--by=cpu", "--summary"], "different reports"),
    (["--by=cpu", "--format=html"], "cannot show --by"),
    (["--by=cpu", "--children"], "--by takes none"),
    (["--by=cpu", "--callers=f"], "--by takes none")])
def test_what_cannot_be_shown_is_refused(sh, argv, why):
    assert why in sh.refused("opreport", *argv)


def test_live_threads_are_named_as_they_were_at_the_time(sh):
    sh.record(["--event=page-faults:23"], "sh", "-c", f"exec {program('named_threads')} 60000")
    groups = sh.report("--by=thread", "-t", 3)["groups"]
    truth = {"req-worker": 50, "before": 25, r"after\xff\x0a": 15, "named_threads": 10}

    assert [group["name"] for group in groups] == list(truth)
    for group in groups:
        figure, percent = group["events"][0], truth[group["name"]]
        assert figure["percent"] == approx(percent, abs=3)
        assert figure["low"] < 600 * percent < figure["high"]
        assert group["process"] == "named_threads"
    assert groups[1]["tid"] == groups[2]["tid"] != groups[0]["tid"]
    assert [part for _, part in shares(sh, "--by=process", "-t", 3)] == approx([90, 10], abs=3)
