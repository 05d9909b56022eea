# SPDX-License-Identifier: GPL-2.0-or-later
"""off-cpu and cpu-wait, against a program that measures its own waits."""

import os
import subprocess
import time

import pytest
from pytest import approx

from cgroups import MAY_MAKE_CGROUPS, scratch_cgroup
from folded import stacks
from harness import program
from privileges import IS_ROOT, PARANOID

needs_kernel = pytest.mark.skipif(PARANOID > 1 and not IS_ROOT, reason="needs kernel mode")
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")


def totals(report):
    return {event["name"]: event["estimate"] for event in report["events"]}


def time_in(sh, event, function):
    folded = sh.run("opreport", "--format=folded", f"event:{event}").stdout
    return sum(weight for frames, weight in stacks(folded) if function in frames)


def assert_waits_match(sh, output):
    """The program cannot tell being blocked from waiting for a CPU afterwards."""
    long, often, *competing = map(int, output.split())
    seen = {function: time_in(sh, "off-cpu", function) + time_in(sh, "cpu-wait", function)
            for function in ("wait_long", "wait_often")}
    assert seen["wait_long"] == approx(long, rel=0.1)
    assert seen["wait_long"] / sum(seen.values()) == approx(long / (long + often), abs=0.03)
    assert time_in(sh, "cpu-wait", "compete") == approx(sum(competing), rel=0.3)
    assert time_in(sh, "off-cpu", "compete") < 0.1 * sum(competing)


@needs_kernel
@pytest.mark.parametrize("settings", [
    ["--event=off-cpu"],
    ["--event=page-faults,off-cpu,cpu-clock,context-switches", "--counters=1"],
    pytest.param(["--event=off-cpu", "--system-wide"], marks=needs_root),
])
def test_waits_by_stack(sh, settings):
    assert_waits_match(sh, sh.record([*settings, "--callgraph=16"], program("waits")).stdout)
    assert all(event["share"] == 1 for event in sh.report()["events"]
               if event["name"] in ("off-cpu", "cpu-wait"))


@pytest.mark.skipif(not (IS_ROOT and MAY_MAKE_CGROUPS), reason="needs a cgroup")
def test_cgroup(sh):
    with scratch_cgroup() as cgroup:
        result = sh.record(["--event=off-cpu", "--callgraph=16", f"--cgroup={cgroup.path}"],
                           *cgroup.running(program("waits")))
    assert_waits_match(sh, result.stdout)


@needs_kernel
def test_short_waits_are_thinned_without_bias(sh):
    result = sh.record(["--event=off-cpu:3000000"], program("waits"))
    often = int(result.stdout.split()[1])
    report = sh.report("-l")
    naps, = [row["events"] for row in report["symbols"] if "nanosleep" in row["symbol"]]
    blocked, runnable = naps
    assert 0 < blocked["samples"] < 200
    low, high = (blocked[end] + runnable[end] for end in ("low", "high"))
    # Doubled, as a 95% interval misses at times.
    assert abs(often - (low + high) / 2) < high - low
    assert blocked["high"] - blocked["low"] > 0.1 * blocked["estimate"]


@needs_root
def test_woken_task_waits_for_a_cpu(sh):
    """A batch task never preempts, so after each nap it waits for the rest of a spinner's turn."""
    cpu = str(min(os.sched_getaffinity(0)))
    with subprocess.Popen(["taskset", "-c", cpu, "sh", "-c", "while :; do :; done"]) as spinner:
        try:
            sh.record(["--event=off-cpu", "--callgraph=16"], "taskset", "-c", cpu,
                      "chrt", "--batch", "0", program("waits"))
        finally:
            spinner.kill()
    if any("wake-up" in text for event in sh.report()["events"] for text in event["warnings"]):
        pytest.skip("wake-ups cannot be traced here")
    assert time_in(sh, "cpu-wait", "wait_often") > 0.3 * time_in(sh, "off-cpu", "wait_often")
    assert time_in(sh, "off-cpu", "wait_long") == approx(600e6, rel=0.1)


@needs_root
def test_wait_that_outlasts_the_recording(sh):
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        try:
            time.sleep(0.2)
            sh.run("timeout", "--preserve-status", "-sINT", "1.5", "opcontrol", "--event=off-cpu",
                   f"--pid={sleeper.pid}")
        finally:
            sleeper.kill()
    report = sh.report()
    assert totals(report)["off-cpu"] == approx(report["elapsed_ns"], rel=0.2)
    assert totals(sh.report("time:0.1-0.4"))["off-cpu"] == approx(0.3e9, rel=0.3)


@needs_kernel
def test_summary_tells_of_waiting(sh):
    assert "mostly waited" in sh.record(["--event=cpu-clock"], "sleep", "0.4").stderr
    assert "mostly waited" not in sh.record(["--event=off-cpu"], "sleep", "0.4").stderr


@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid=2")
def test_lack_of_privilege(nobody):
    assert "perf_event_paranoid=1" in nobody.refused("opcontrol", "--event=off-cpu", "--", "true")


@needs_kernel
def test_refusals(sh):
    assert "--engine=perf" in sh.refused("opcontrol", "--event=off-cpu", "--engine=driver", "--",
                                         "true")
    assert "operf" in sh.refused("ocount", "--events=off-cpu", "true")
