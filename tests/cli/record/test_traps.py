# SPDX-License-Identifier: GPL-2.0-or-later
"""Well-known ways for a multiplexing profiler to get wrong numbers, or none."""

import os
import resource
import shutil

import pytest
from pytest import approx

from harness import program
from known_faults import (EIGHT_ON_TWO, FAULTS, assert_functions_match, assert_rotated,
                          assert_totals_match, estimates, profile)
from privileges import IS_ROOT, PARANOID
from reports import text
from sessions import make_session

live = pytest.mark.skipif(PARANOID > 2 and not IS_ROOT, reason="only root may profile here")
unprivileged = pytest.mark.skipif(PARANOID > 2, reason="only root may profile here")
system_wide = pytest.mark.skipif(PARANOID > 0 and not IS_ROOT, reason="needs root")

BURST = 100_000
STEPS = 300


def replay_burst(sh, background, seed):
    """The first of three events on one counter, with a burst that lasts a tenth of a slice."""
    rows = [f"{step}\tmain\t1000000\t{background}\t500\t500\n" for step in range(STEPS)]
    rows[STEPS // 2] = f"{STEPS // 2}\tburst\t100000\t{BURST + background}\t50\t50\n"
    (sh.directory / "trace").write_text("step\tfunction\tns\tbursty\ta\tb\n" + "".join(rows))
    sh.run("replay", "trace", "--counters=1", f"--seed={seed}")
    return sh.report("-l")


@pytest.mark.parametrize("background", [0, 100])
def test_a_burst_that_is_caught_gets_a_wide_interval(sh, background):
    reports = [replay_burst(sh, background, seed) for seed in range(15)]
    caught = [report for report in reports if report["events"][0]["counted"] >= BURST]
    assert caught
    for report in caught:
        event = report["events"][0]
        [burst] = [row["events"][0] for row in report["symbols"] if row["symbol"] == "burst"]
        assert event["low"] <= BURST + STEPS * background <= event["high"]
        assert burst["low"] <= BURST + background <= burst["high"]
        assert "too uncertain" in " ".join(event["warnings"])


def test_a_burst_that_is_missed_is_no_sure_zero(sh):
    events = [replay_burst(sh, 0, seed)["events"][0] for seed in range(6)]
    missed = [event for event in events if not event["counted"]]
    assert missed
    for event in missed:
        assert not event["exact"] and event["high"] > 0
        assert "burst" in " ".join(event["warnings"])


def test_runs_with_unequal_shares_are_scaled_apart(sh):
    """Their counts and times, if added up first, would give 267,000."""
    events = [("event", "a", 10, 0), ("event", "b", 10, 1)]
    make_session(sh, events + [("image", "/app"), ("symbol", "main", 3000, 10)])
    make_session(sh, [("event", "a", 10, -1), ("event", "b", 10, -1), ("image", "/app"),
                      ("symbol", "main", 500, 10)])
    assert sh.report()["events"][0]["estimate"] == approx(350_000, rel=0.001)
    assert int(text(sh, "-ln").split()[0]) == approx(35_000, rel=0.01)


@live
def test_time_goes_on_while_an_event_is_off(sh):
    """The kernel's enabled time stops with a disabled event, which would make every share 1."""
    sh.run("opcontrol", "--counters=1", *["--event=task-clock"] * 4, "--",
           program("faults"), FAULTS)
    events = sh.report()["events"]
    assert sum(event["share"] for event in events) == approx(1, abs=0.1)
    for event in events:
        assert event["share"] == approx(0.25, abs=0.15)
        assert event["estimate"] == approx(sum(other["counted"] for other in events), rel=0.2)


@live
@pytest.mark.parametrize("period", [100, 101, 50, 25, 4, 200])
def test_any_period_gives_a_loops_true_split(sh, period):
    truth, report = profile(sh, [f"--event=page-faults:{period}:0:0:1"], program("faults"),
                            800 * max(period, 25), "lockstep")
    assert_functions_match(truth, report)


@system_wide
@pytest.mark.parametrize("actions", [["work", "--reset"], ["--stop", "work", "--start"]],
                         ids=["reset", "stop and start"])
def test_earlier_times_and_counts_do_not_scale_later_ones(sh, actions):
    # A name of its own tells the workload from whatever else the machine runs.
    workload = shutil.copy(program("faults"), sh.directory / "workload")
    sh.run("opcontrol", "--start", "--session-dir=daemon", "--mux-interval=1", *EIGHT_ON_TWO)
    try:
        for action in [*actions, "work"]:
            sh.run(*([workload, FAULTS // 2] if action == "work" else ["opcontrol", action]))
    finally:
        sh.run("opcontrol", "--shutdown")

    report = sh.report("-l", "--session-dir=daemon")
    for index, event in enumerate(report["events"]):
        assert event["share"] == approx(0.25, abs=0.1)
        assert event["estimate"] > 0.7 * FAULTS // 2
        assert sum(estimates(report, "workload", index).values()) == approx(FAULTS // 2, rel=0.3)


def profile_within(sh, settings, limit, soft, hard):
    workload = shutil.copy(program("faults"), sh.directory)
    sh.run("opcontrol", *settings, "--", workload, FAULTS,
           preexec_fn=lambda: resource.setrlimit(limit, (soft, hard)))
    return sh.report("-l")


@unprivileged
def test_no_locked_memory_of_its_own_is_needed(nobody):
    report = profile_within(nobody, EIGHT_ON_TWO, resource.RLIMIT_MEMLOCK, 0, 0)
    assert_rotated(report)
    assert_totals_match({"total": FAULTS}, report)


@unprivileged
def test_a_low_soft_limit_on_descriptors_is_raised(nobody):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 100 * os.cpu_count():
        pytest.skip("the hard limit on descriptors is low too")
    settings = ["--counters=8"] + ["--event=page-faults:200:0:0:1"] * 32
    report = profile_within(nobody, settings, resource.RLIMIT_NOFILE, 16, hard)
    assert [event["estimate"] for event in report["events"]] == approx([FAULTS] * 32, rel=0.25)


@unprivileged
def test_a_low_hard_limit_on_descriptors_is_named(nobody):
    line = nobody.refused("opcontrol", *["--event=page-faults"] * 32, "--", "touch", "ran",
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert "ulimit -n" in line
    assert not (nobody.directory / "ran").exists()


def test_context_switches_admit_our_own(sh):
    if sh.run("opcontrol", "--event=context-switches,page-faults", "--", "true",
              status=None).returncode:
        pytest.skip("no access to kernel mode")
    switches, faults = sh.report()["events"]
    assert "opmux's own" in " ".join(switches["warnings"])
    assert not faults["warnings"]
