# SPDX-License-Identifier: GPL-2.0-or-later
"""Arm's counters against a known number of instructions."""

import pytest
from pytest import approx

from guests import assert_files_estimate, assert_reports_estimate, assert_within, boot

guest = boot("pmu.sh", "--icount", arch="arm64")
both_engines = pytest.mark.parametrize("engine", ["driver", "perf"])
INSTRUCTIONS = 1e9


def test_six_general_counters_are_found(guest):
    assert guest.files("machine") == {"counters": 6, "cpu_type": "arm/armv8"}


@both_engines
@pytest.mark.parametrize("number, sets, instructions", [(12, 2, 1e9), (32, 6, 2.4e9)])
def test_totals(guest, engine, number, sets, instructions):
    report = guest.json(f"{engine}.{number}")
    assert (report["engine"], report["sets"]) == (engine, sets)
    assert_reports_estimate(1, report, [instructions] * number)


@both_engines
@pytest.mark.parametrize("number", [12, 32])
def test_shares_of_functions(guest, engine, number):
    symbols = guest.json(f"{engine}.{number}")["symbols"]
    errors = []
    for index in range(number):
        found = {row["symbol"]: row["events"][index]["estimate"] for row in symbols}
        errors += [100 * found[f"run_{share}"] / sum(found.values()) - share
                   for share in (50, 30, 20)]
    print(f"errors from {min(errors):+.2f} to {max(errors):+.2f} points")
    assert max(map(abs, errors)) <= 3


@both_engines
def test_cycle_counter_is_a_seventh(guest, engine):
    report = guest.json(f"{engine}.cycles")
    assert report["sets"] == 1
    assert [event["share"] for event in report["events"]] == approx([1] * 7, abs=0.001)
    assert_reports_estimate(1, report, [INSTRUCTIONS] * 7)


@both_engines
def test_user_and_kernel_events_stay_apart(guest, engine):
    in_kernel = int(guest.text("kernel_truth").split(",")[0])
    assert in_kernel != approx(INSTRUCTIONS, rel=0.2)
    estimates = [event["estimate"] for event in guest.json(f"{engine}.modes")["events"]]
    assert_within(1, estimates[0::2], [INSTRUCTIONS] * 6)
    # The interrupts for samples and switches are kernel work that "perf stat" does not cause.
    assert_within(5, estimates[1::2], [in_kernel] * 6)


@pytest.mark.parametrize("number, sets", [(6, 1), (12, 2), (32, 6)])
def test_totals_from_the_classic_files(guest, number, sets):
    events = guest.events(f"files.{number}")
    assert_files_estimate(1, events, [INSTRUCTIONS] * number)
    assert [event.share for event in events.values()] == approx([1 / sets] * number, rel=0.1)


def test_set_larger_than_the_counters(guest):
    assert_files_estimate(1, guest.events("oversized"), [INSTRUCTIONS] * 12)
    assert guest.stat("oversized", "no_counter") > 0


def test_switch_is_left_out_of_counts_evenly(guest):
    """The kernel does little here but switch sets, which takes 5% of the time."""
    events = list(guest.events("kernel_only").values())
    assert max(event.counted / event.running for event in events) < 0.02
    for same_set in events[:6], events[6:]:
        assert_within(15, [event.counted for event in same_set], [same_set[0].counted] * 6)


def test_period_of_ten_slices_survives_switches(guest):
    samples = guest.json("long_period.records")["samples"]
    for directory, event in guest.events("long_period").items():
        assert samples[directory] == approx(event.counted // 10_000_000, abs=1)
        assert samples[directory] > 15


@pytest.mark.parametrize("milliseconds", [1, 10])
def test_slice_length(guest, milliseconds):
    records = guest.json(f"slice.{milliseconds}.records")
    switches = guest.files(f"slice.{milliseconds}.stats")["multiplex_counter"]
    elapsed = records["slices"] * records["mean_slice_ns"]
    assert_within(5, [records["mean_slice_ns"], elapsed / switches], [milliseconds * 1e6] * 2)


@pytest.mark.parametrize("when", ["before", "midway"])
def test_perf_holds_two_counters(guest, when):
    assert_files_estimate(1, guest.events(f"held.{when}"), [INSTRUCTIONS] * 12)
    assert guest.stat(f"held.{when}", "no_counter") > 0
    held = [line.split(",") for line in guest.text(f"held.{when}.perf").splitlines()]
    assert [float(fields[4]) for fields in held] == [100, 100]
    if when == "midway":
        assert all(0.2 < int(fields[0]) / INSTRUCTIONS < 0.8 for fields in held)


def test_opcontrol_plans_around_held_counters(guest):
    report = guest.json("held.opcontrol")
    assert report["sets"] == 3
    assert_reports_estimate(1, report, [INSTRUCTIONS] * 12)


def test_throttled_counter_is_scaled(guest):
    assert guest.stat("throttled", "throttled") > 0
    cycles = guest.events("throttled")
    assert cycles[0].share < 0.5
    # This guest takes one cycle for each nanosecond. The driver has to infer when a throttle
    # ended, to a fraction of one period in the four that it lets through.
    assert_files_estimate(8, cycles, [cycles[0].total])


def test_the_self_test_passes_with_instructions(guest):
    said = guest.text("self_test")
    assert "ok      instructions, rotated" in said and "Hardware events: can be trusted" in said
