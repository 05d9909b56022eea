# SPDX-License-Identifier: GPL-2.0-or-later
"""Rotation, samples and losses, with the events that every machine has."""

import json
from itertools import pairwise

import pytest
from pytest import approx

from guests import assert_files_estimate, assert_within, boot

guest = boot("rotation.sh", "--icount")
# What starting a program adds to the faults that it declares.
STARTUP_FAULTS = 1000


def test_one_set_never_rotates(guest):
    assert guest.files("one_set.stats")["multiplex_counter"] == 0
    assert len(guest.events("one_set")) == 2
    for event in guest.events("one_set").values():
        assert event.running == event.total
        assert 4000 <= event.counted < 4000 + STARTUP_FAULTS


def test_gaps_hide_no_event_and_take_no_time(guest):
    events = guest.events("gaps")
    assert list(events) == [1, 8, 9, 31]
    assert [event.share for event in events.values()] == approx([1 / 3] * 4, rel=0.1)
    assert_files_estimate(guest.margin(5), events, [32000] * 4)


def test_period_of_many_slices_survives_switches(guest):
    records = guest.json("gaps.records")
    assert records["slices"] > 2 * 32000 / 1500
    for directory, event in guest.events("gaps").items():
        # One in each whole stretch of 1500, and perhaps one in the last, unfinished stretch.
        assert 0 <= records["samples"][directory] - event.counted // 1500 <= 1
        assert event.counted // 1500 > 5


@pytest.mark.parametrize("label", ["one_set", "gaps", "stalled"])
def test_records_add_up_to_the_files(guest, label):
    records = guest.json(f"{label}.records")
    assert sum(records["starts"]) == 1
    for directory, event in guest.events(label).items():
        assert records["counted"][directory] == event.counted
        assert records["running_ns"][directory] == event.running


@pytest.mark.parametrize("milliseconds", [1, 10])
def test_slice_length(guest, milliseconds):
    records = guest.json(f"slice.{milliseconds}.records")
    switches = guest.files(f"slice.{milliseconds}.stats")["multiplex_counter"]
    assert_within(5, [records["mean_slice_ns"]], [milliseconds * 1e6])
    assert switches == approx(records["slices"], abs=1)


def test_tracepoint(guest):
    assert guest.events("tracepoint")[0].counted == 4
    assert guest.json("tracepoint.records")["samples"][0] == 4


def test_throttling_is_counted_and_scaled(guest):
    events, records = guest.events("throttled"), guest.json("throttled.records")
    assert guest.stat("throttled", "throttled") > 0
    assert records["throttled_slices"] > 0
    assert records["samples"][0] < events[0].total / 100000 / 2
    assert_files_estimate(1, events, [events[0].total])


def test_the_perf_engine_scales_for_throttling(guest):
    clock = guest.json("throttled.perf")["events"][0]
    milliseconds = float(guest.text("unthrottled.perf").split(",")[0])
    assert "throttled" in " ".join(clock["warnings"])
    assert clock["share"] < 0.9
    assert_within(20, [clock["counted"]], [clock["samples"] * 100000])
    # The samples themselves take a few percent of the time.
    assert_within(guest.margin(10), [clock["estimate"]], [milliseconds * 1e6])


def test_a_throttle_spoils_no_other_count(guest):
    """Newer kernels stop the throttled event's whole group."""
    assert_within(5, [guest.json("throttled.faults")["events"][1]["estimate"]], [20000])


def test_twin_events_keep_their_own_samples(guest):
    """Some kernels give the samples of one page fault all the same id."""
    first, second, third = guest.json("twins")["events"]
    assert first["samples"] == second["samples"] == first["counted"] > 2000
    assert third["samples"] == third["counted"] // 11


def test_stalled_reader_kept_plus_lost_is_taken(guest):
    records = guest.json("stalled.records")
    kept, lost = records["samples"][0], guest.stat("stalled", "sample_lost_overflow")
    print(f"{kept} kept, {lost} lost")
    assert kept >= 200 and lost > 3000
    assert kept + lost == guest.stat("stalled", "sample_received")
    assert kept + lost == guest.events("stalled")[0].counted
    assert records["lost_samples"] == lost
    assert records["taken"][0] == kept + lost
    assert guest.files("stalled.stats")["event_lost_overflow"] >= lost


def samples_of_workload(guest, depth):
    pid = guest.json(f"chains.{depth}.truth")["pid"]
    samples = map(json.loads, guest.text(f"chains.{depth}").splitlines())
    return [sample for sample in samples if sample["pid"] == pid]


def kernel_names(guest, sample):
    """The sample's frames in the two functions whose extents the guest listed."""
    lines = [line.split() for line in guest.text("kernel_functions").splitlines() if line != "--"]
    return [name for address in sample["frames"][:sample["kernel_depth"]]
            for (start, _, name), (end, _, _) in pairwise(lines)
            if name in ("vfs_read", "ksys_read") and int(start, 16) <= address < int(end, 16)]


def test_user_call_chains(guest):
    returns = guest.json("chains.32.truth")["returns"]
    chains = [sample["frames"][1:4] for sample in samples_of_workload(guest, 32)
              if not sample["kernel_depth"]]
    assert chains.count(returns) >= max(10, 0.8 * len(chains))


def test_kernel_call_chains_go_on_into_user_space(guest):
    outermost = guest.json("chains.32.truth")["returns"][1:]
    in_kernel = [sample for sample in samples_of_workload(guest, 32) if sample["kernel_depth"]]
    whole = [sample for sample in in_kernel
             if kernel_names(guest, sample) == ["vfs_read", "ksys_read"]
             and tuple(outermost) in pairwise(sample["frames"][sample["kernel_depth"]:])]
    assert len(whole) >= max(5, 0.5 * len(in_kernel))


@pytest.mark.parametrize("depth", [0, 2])
def test_backtrace_depth_bounds_the_callers(guest, depth):
    assert max(len(sample["frames"]) for sample in samples_of_workload(guest, depth)) == 1 + depth


def test_real_time_task_overruns_a_slice(guest):
    assert guest.stat("real_time", "slice_overrun") > 0
    events = guest.events("real_time")
    assert max(event.running for event in events.values()) > 150e6
    report = guest.json("real_time.report")
    assert any("overran" in warning for warning in report["warnings"]), report["warnings"]
