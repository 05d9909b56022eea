# SPDX-License-Identifier: GPL-2.0-or-later
"""Samples and counts that the kernel's ways would bend: periods, throttles, wake-ups, losses."""

import platform
import subprocess

import pytest
from pytest import approx

from harness import program
from privileges import IS_ROOT, PARANOID

IN_STEP = program("in_step")
KERNEL = tuple(int(part) for part in platform.release().split("-")[0].split(".")[:2])

pytestmark = pytest.mark.skipif(
    PARANOID > 2 and not IS_ROOT, reason="perf_event_paranoid forbids profiling")


def need_tracepoints(sh, *names):
    if sh.run("opcontrol", "--plan", f"--event={','.join(names)}", status=None).returncode:
        pytest.skip("these tracepoints are out of reach")


def test_an_event_reads_the_same_among_32_though_its_set_slows_the_program(sh):
    busy = "page-faults:1,minor-faults:1,page-faults:2,minor-faults:2"
    sh.record(["--counters=4", "--callgraph=16", f"--event={busy}{',alignment-faults' * 28}"],
              IN_STEP, "loop", 10000, 12, 11)
    assert sh.report("--summary")["events"][1]["estimate"] == approx(230000, rel=0.05)


def test_busy_tracepoints_beside_quiet_ones(sh):
    busy = ["syscalls:sys_enter_read", "syscalls:sys_enter_write", "raw_syscalls:sys_exit"]
    need_tracepoints(sh, *busy)
    sh.record(["--counters=3", f"--event={','.join(busy)}{',alignment-faults' * 3}"],
              "dd", "if=/dev/zero", "of=/dev/null", "bs=512", "count=200000")
    assert sh.report("--summary")["events"][1]["estimate"] == approx(200000, rel=0.1)


def functions(sh):
    return {row["symbol"]: [cell["estimate"] for cell in row["events"]]
            for row in sh.report("-l")["symbols"]}


@pytest.mark.parametrize("mode, rounds, parse, render", [
    ("loop", 1500, 12, 11), ("loop", 2000, 9, 8), ("loop", 2000, 10, 9),
    ("threads", 3000, 20, 4), ("threads", 6000, 4, 4)])
@pytest.mark.parametrize("events", ["page-faults", "page-faults,page-faults::0:0:1"])
def test_automatic_counts_keep_step_with_nothing(sh, events, mode, rounds, parse, render):
    sh.record([f"--event={events}"], IN_STEP, mode, rounds, parse, render)
    found = functions(sh)
    copies = len(events.split(","))
    assert found["parse"] == approx([rounds * parse] * copies, rel=0.2)
    assert found["render"] == approx([rounds * render] * copies, rel=0.2)


@pytest.mark.skipif(PARANOID > 0 and not IS_ROOT, reason="sampling a whole CPU needs root")
@pytest.mark.parametrize("clock", ["cpu-clock", "task-clock"])
def test_a_clock_sees_short_threads_and_no_bystander(sh, clock):
    with subprocess.Popen(["sha256sum", "/dev/zero"]) as bystander:
        try:
            sh.record([f"--event={clock}"], IN_STEP, "threads", 5000, 10, 10)
        finally:
            bystander.kill()
    report = sh.report()
    sampled = sum(row["events"][0]["estimate"] for row in report["images"])
    assert sampled == approx(report["events"][0]["estimate"], rel=0.25)
    assert not [row for row in report["images"] if "sha256sum" in row["image"]]


def test_a_set_that_a_new_thread_keeps_counts_only_in_its_turn(sh):
    need_tracepoints(sh, "syscalls:sys_enter_madvise")
    copies = ",".join(f"trace.syscalls.sys_enter_madvise:{100 + i}" for i in range(8))
    command = [IN_STEP, "threads", 8000, 1, 1]
    sh.record(["--event=syscalls:sys_enter_madvise"], *command)
    truth = sh.report()["events"][0]["counted"]
    sh.record(["--counters=1", f"--event={copies}"], *command)
    report = sh.report()
    assert report["lost_samples"] == 0
    assert sum(event["counted"] for event in report["events"]) < 1.005 * truth


def test_a_busy_event_is_sampled_less_often_and_loses_nothing(sh):
    need_tracepoints(sh, "syscalls:sys_enter_read")
    sh.record(["--event=syscalls:sys_enter_read"],
              "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=1000000")
    report = sh.report("-l")
    [event] = report["events"]
    assert event["estimate"] == approx(1_000_000, abs=100)
    assert report["lost_samples"] == 0
    assert sum(row["events"][0]["estimate"] for row in report["symbols"]
               if row["events"][0]["samples"]) == approx(1_000_000, rel=0.05)


@pytest.mark.skipif(KERNEL < (6, 2), reason="older kernels charge the sleeper in any group")
@pytest.mark.parametrize("others", [0, 1, 5])
def test_a_wakeup_belongs_to_the_waker_however_many_sets_there_are(sh, others):
    need_tracepoints(sh, "sched:sched_wakeup")
    quiet = [f"alignment-faults:{i + 1}" for i in range(others)]
    sh.record(["--counters=1", f"--event={','.join(['sched:sched_wakeup', *quiet])}"],
              IN_STEP, "wakeups", 4000)
    assert sh.report()["events"][0]["estimate"] < 2000


@pytest.mark.parametrize("count", ["", ":1000"])
def test_a_tracepoint_that_counts_nanoseconds_is_not_throttled(sh, count):
    events = [f"trace.sched.sched_stat_runtime{count}", "syscalls:sys_enter_madvise", "task-clock"]
    need_tracepoints(sh, *events)
    result = sh.record([f"--event={','.join(events)}"], IN_STEP, "loop", 2000, 50, 50)
    runtime, calls, clock = (event["estimate"] for event in sh.report()["events"])
    assert calls == 2000
    # On a busy machine, other tasks book much of it when they wake one another.
    assert clock / 10 < runtime < 1.5 * clock
    assert sum(cells[0] for cells in functions(sh).values()) == approx(runtime, rel=0.1)
    assert "throttled" not in result.stderr


@pytest.mark.skipif(KERNEL < (6, 0), reason="older kernels tell of a loss only with a later sample")
def test_samples_lost_at_the_very_end_are_counted(sh):
    # The recorder sleeps until the command has overfilled the ring and is dead.
    script = ('kill -STOP $PPID; taskset -c "$(cut -d" " -f39 /proc/$$/stat)" "$@"; '
              'kill -CONT $PPID; kill -KILL $$')
    sh.run("opcontrol", "--event=page-faults:1:0:0:1", "--",
           "sh", "-c", script, "sh", IN_STEP, "loop", 1000, 50, 50, status=None)
    report = sh.report()
    [event] = report["events"]
    assert report["lost_samples"] > 10_000
    assert event["samples"] + report["lost_samples"] == approx(event["estimate"], rel=0.01)
