# SPDX-License-Identifier: GPL-2.0-or-later
"""Live estimates against known truth, with margins for a noisy machine. bench/ has tight ones."""

import json
import platform
import shutil
import subprocess
import time
from statistics import mean

import pytest
from pytest import approx

from harness import TIMEOUT, program
from known_faults import (EIGHT_ON_TWO, FAULTS, assert_functions_match, assert_rotated,
                          assert_totals_match, profile)
from privileges import IS_ROOT, PARANOID

# Starting a shell, processes and threads costs faults that the workload does not declare.
STARTUP_FAULTS = 2000

pytestmark = pytest.mark.skipif(
    PARANOID > 2 and not IS_ROOT, reason="perf_event_paranoid forbids profiling")


@pytest.mark.parametrize("mode", ["plain", "threads", "forks", "exec", "migrate"])
def test_eight_events_on_two_counters(sh, mode):
    truth, report = profile(sh, EIGHT_ON_TWO, program("faults"), FAULTS, mode)
    assert_rotated(report)
    assert_totals_match(truth, report)
    assert_functions_match(truth, report)


def wait_until_recording(sh, profiler):
    deadline = time.monotonic() + TIMEOUT
    while not any(sh.directory.glob("oprofile_data/samples/current/*")):
        assert profiler.poll() is None, profiler.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)
    # The session appears just before the counters start.
    time.sleep(0.3)


def test_running_process(sh):
    held = ["sh", "-c", 'read -r go && exec "$@"', "sh", program("faults"), str(FAULTS), "threads"]
    with subprocess.Popen(held, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        with subprocess.Popen(["opcontrol", *EIGHT_ON_TWO, f"--pid={target.pid}"], text=True,
                              cwd=sh.directory, env=sh.env, stderr=subprocess.PIPE) as profiler:
            try:
                wait_until_recording(sh, profiler)
                truth = json.loads(target.communicate(b"\n", timeout=TIMEOUT)[0])
                errors = profiler.communicate(timeout=TIMEOUT)[1]
            finally:
                profiler.kill()
    assert profiler.returncode == 0, errors

    report = sh.report("-l")
    assert_rotated(report)
    assert_totals_match(truth, report)
    assert_functions_match(truth, report)


@pytest.mark.skipif(PARANOID > 0 and not IS_ROOT, reason="system-wide profiling needs root")
def test_whole_system(sh):
    truth, report = profile(sh, [*EIGHT_ON_TWO, "--system-wide"], program("faults"), FAULTS)
    assert_rotated(report)
    # The totals hold other programs' faults too.
    assert min(event["estimate"] for event in report["events"]) > 0.7 * truth["total"]
    assert_functions_match(truth, report)


def test_one_event_is_exact_on_a_migrating_forking_task(sh):
    truth, report = profile(sh, ["--counters=2", "--event=page-faults:100:0:0:1"],
                            program("faults"), 100_000, "forks", "migrate")
    [event] = report["events"]
    assert event["share"] == 1
    assert event["warnings"] == []
    assert event["low"] == event["estimate"] == event["high"] == event["counted"]
    assert truth["total"] <= event["counted"] < truth["total"] + STARTUP_FAULTS


def test_period_cannot_lock_on_to_a_loop(sh):
    truth, report = profile(sh, ["--event=page-faults:100:0:0:1"],
                            program("faults"), FAULTS, "lockstep")
    assert_functions_match(truth, report)


def test_run_shorter_than_a_rotation_is_not_measured(sh):
    sh.run("opcontrol", *EIGHT_ON_TWO, "--mux-interval=1000", "--", "true")
    missed = [event for event in sh.report()["events"] if event["share"] == 0]
    assert 2 <= len(missed) <= 6
    for event in missed:
        assert event["estimate"] is event["low"] is event["high"] is None


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64's debug registers")
def test_32_watchpoints(sh):
    names = [f"v{number}" for number in range(32)]
    truth, report = profile(sh, [f"--event=watch.{name}" for name in names], program("writes"))

    assert report["sets"] == 8
    assert report["lost_samples"] == 0
    for index, name in enumerate(names):
        assert report["events"][index]["estimate"] == approx(truth[name]["writes"], rel=0.25)
        writers = [row["symbol"] for row in report["symbols"] if row["events"][index]["samples"]]
        assert writers == [truth[name]["function"]]


def perf_stat(sh, event, *command):
    """An unmultiplexed count in user mode, over all types of core. 0 where perf cannot count."""
    lines = sh.run("perf", "stat", "-x,", "--no-scale", "-e", f"{event}:u", *command,
                   status=None).stderr.splitlines()
    counts = [line.split(",")[0] for line in lines]
    return sum(int(count) for count in counts if count.isdigit())


@pytest.mark.parametrize("limit, copies", [(["--counters=2"], 8), ([], 32)], ids=["two", "all"])
def test_hardware_counts_match_an_unmultiplexed_run(sh, limit, copies):
    if not shutil.which("perf") or not perf_stat(sh, "instructions", "true"):
        pytest.skip("perf stat cannot count instructions here")
    command = [program("writes"), 50]
    instructions = perf_stat(sh, "instructions", *command)

    _, report = profile(sh, limit + ["--event=instructions:2000000:0:0:1"] * copies, *command)
    assert report["sets"] > 1
    for event in report["events"]:
        assert event["counted"] < 0.9 * instructions
        assert event["estimate"] == approx(instructions, rel=0.25)


@pytest.mark.parametrize("rounds, microseconds", [(4, 100_000), (2000, 200)])
def test_phases_that_share_a_function(sh, rounds, microseconds):
    events = ["--event=page-faults:7:0:0:1,minor-faults:7:0:0:1"] * 4
    truth, _ = profile(sh, ["--counters=2", *events], program("phased"), rounds, microseconds)
    phases = {phase["name"]: phase for phase in sh.report("--phases")["phases"]}

    for name, faults in truth.items():
        assert phases[name]["count"] == rounds
        found = mean(event["estimate"] for event in phases[name]["events"])
        assert found == approx(faults, rel=0.15)
