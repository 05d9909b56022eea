# SPDX-License-Identifier: GPL-2.0-or-later
"""Spellings of events, help, suggestions, and what the daemon says of itself."""

import json
import re

import pytest

from reports import on_screen
from sessions import ONE_EVENT, make_session

PROGRAMS = ["opcontrol", "opreport", "opannotate", "ophelp", "operf", "ocount"]
# Name, count, set, unit mask and kernel mode. Event i happens 100 * (i + 1) times a slice.
EVENTS = [
    ("context-switches", 1, -1), ("trace.kmem.kmalloc", 10, -1), ("TIMER", 10, -1),
    ("trace.timer.hrtimer_start", 10, -1), ("cpu-clock", 10, -1), ("page-faults", 10, -1, 0, 0),
    ("page-faults", 20, -1, 0, 1), ("watch.table+16", 1, -1), ("LLC_MISSES", 10, -1, 0x41)]


def make_events(sh):
    rates = [100 * (i + 1) for i in range(len(EVENTS))]
    make_session(sh, [*(("event", *event) for event in EVENTS), ("slices", 10),
                      ("image", "/bin/app"), ("symbol", "main", *rates)])


@pytest.mark.parametrize("spelling, place", [
    ("cs", 0), ("kmem:kmalloc", 1), ("kmem:kmalloc:10", 1), ("timer", 2), ("cpu-clock", 4),
    ("timer:hrtimer_start", 3), ("default", 4), ("faults:u", 5), ("faults:uk", 6),
    ("page-faults:10:0:0:1", 5), ("faults:20", 6), ("watch.table+0x10", 7),
    ("LLC_MISSES:10:0", 8), ("cache-misses", 8)])
def test_a_spelling_selects_its_event_and_works_in_a_metric(sh, spelling, place):
    make_events(sh)
    chosen, = sh.report("--summary", f"event:{spelling}")["events"]
    assert chosen["estimate"] == 1000 * (place + 1)
    metrics = sh.report("--summary", f"--metric=m={spelling}/context-switches")["metrics"]
    assert [metric["estimate"] for metric in metrics if metric["name"] == "m"] == [place + 1]


@pytest.mark.parametrize("spelling", ["faults:k", "cs:7", "kmem:kfree", "faults:10:0:1:1"])
def test_a_spelling_of_another_event_selects_nothing(sh, spelling):
    make_events(sh)
    assert "matches nothing" in sh.refused("opreport", f"event:{spelling}")


def test_modes_and_stacks_as_perf_writes_them(sh):
    sh.run("opcontrol", "-g", "-e", "faults:u,faults:50:u")
    status = sh.run("opcontrol", "--status").stdout
    assert "Event 0: page-faults::0:0:1\nEvent 1: page-faults:50:0:0:1\n" in status
    assert "Call-graph depth: 126\n" in status
    assert "page-faults:0:0:1" in sh.run("ocount", "-e", "faults:u", "true").stdout
    assert "unknown event 'bogus'" in sh.refused("ophelp", "-e", "bogus:u")
    assert "trace.timer.hrtimer_strat" in sh.refused("ophelp", "-e", "timer:hrtimer_strat")


@pytest.mark.parametrize("name", PROGRAMS)
def test_help_fits_and_has_each_option_once(sh, name):
    shown = sh.run(name, "--help")
    text = shown.stdout + shown.stderr
    options = re.findall(r"^(?:  -., | {6})(--[\w-]+)", text, re.M)
    assert max(map(len, text.splitlines())) <= 80
    assert len(options) == len(set(options)) > 10
    assert f"\nExamples:\n  {name} " in text
    assert "did you mean '--version'?" in sh.refused(name, "--verison")


def test_wrong_names_get_the_nearest(sh):
    make_events(sh)
    make_session(sh, ONE_EVENT, name="baseline")
    assert "did you mean 'page-faults'?" in sh.refused("opreport", "event:page-fault")
    assert "did you mean 'baseline'?" in sh.refused("opreport", "session:basline")
    assert "did you mean" not in sh.refused("opreport", "session:unheard-of")
    assert "did you mean" not in sh.refused("opreport", "--zzzzzz")


def test_ophelp_gives_a_terminal_an_overview(sh):
    lines = on_screen(sh, 80, "ophelp")
    assert len(lines) < 40 and max(len(line.expandtabs()) for line in lines) <= 80
    assert "cpu-clock" in "".join(lines)
    assert "cpu-clock: (counter: all)" in sh.run("ophelp").stdout


def test_status_in_json_follows_the_daemon(daemon):
    def status():
        return json.loads(daemon("--status", "--format=json"))

    assert (status()["state"], status()["pid"], status()["run"]) == ("stopped", None, None)
    daemon.start("--callgraph=3", "--separate=thread,cpu")
    assert (status()["state"], status()["pid"]) == ("running", daemon.pid())
    daemon.work(1)
    daemon("--stop")
    paused = status()
    settings = paused["settings"]
    assert (paused["state"], paused["error"], paused["settings_pending"]) == ("paused", None, False)
    assert (settings["callgraph"], settings["separate"]) == (3, ["thread", "cpu"])
    assert (settings["event"], settings["cgroup"]) == (["page-faults:10:0:0:1"], None)
    assert paused["session_bytes"] == sum(
        run.stat().st_size for run in (daemon.dir / "samples/current").iterdir())
    event, = daemon.sh.report("--summary", f"--session-dir={daemon.dir}")["events"]
    assert paused["run"]["samples"] == event["samples"] > 0
    assert paused["run"]["lost"] >= 0


def test_format_is_for_the_status_alone(sh):
    assert "--status" in sh.refused("opcontrol", "--format=json", "--", "true")
    assert "text or json" in sh.refused("opcontrol", "--status", "--format=xml")


def test_a_bare_report_finds_the_daemons_directory(daemon):
    sh = daemon.sh
    (sh.directory / "oprofile_data").rename(sh.directory / "aside")
    daemon.start()
    daemon.work(1)
    daemon("--shutdown")
    assert "fault_" in sh.run("opreport", "-l", daemon.workload).stdout
    assert "fault_" in sh.run("opannotate", "-a", daemon.workload).stdout
    make_session(sh, [*ONE_EVENT, ("symbol", "nearer", 100)])
    assert "nearer" in sh.run("opreport", "-l").stdout
