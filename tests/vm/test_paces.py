# SPDX-License-Identifier: GPL-2.0-or-later
"""The driver's paces, and its samples at random distances."""

import pytest
from pytest import approx

from guests import assert_files_estimate, assert_within, boot

guest = boot("paces.sh", "--icount")


@pytest.fixture
def pmu_guest(guest):
    if guest.arch != "arm64":
        pytest.skip("this guest has no counters")
    return guest


def test_paces_count_through_all_sets(guest):
    records = guest.json("software.records")
    unknown, faults, execs = records["paces"]
    assert (unknown, execs) == (0, 4)
    assert 12000 <= faults < 14000
    assert faults == approx(records["counted"][0] + records["counted"][2], rel=0.01)


def test_paces_of_sets_are_what_the_sets_saw(guest):
    records = guest.json("software.records")
    assert_within(0.5, [records["set_paces"][1], records["set_ns"]],
                  [records[name][0] + records[name][2] for name in ("counted", "running_ns")])


def test_clear_events_clears_paces(guest):
    assert guest.json("cleared.records")["paces"] == [0, 0, 0]


def test_pace_on_a_counter_of_its_own(pmu_guest):
    assert_within(1, pmu_guest.json("own_counter.records")["paces"][:1], [1e8])
    assert pmu_guest.stat("own_counter", "no_counter") == 0


def test_pace_gives_way_to_a_full_set(pmu_guest):
    assert pmu_guest.json("no_counter.records")["paces"][0] == 0
    assert pmu_guest.stat("no_counter", "no_counter") == 0
    assert_files_estimate(3, pmu_guest.events("no_counter"), [1e8] * 12)


def test_clock_is_sampled_at_random_distances(guest):
    records = guest.json("clock.records")
    assert 50000 <= records["shortest_period"] < 60000
    assert 140000 < records["longest_period"] <= 150000
    assert_within(1, records["periods"][:1], records["counted"][:1])


def test_hits_are_never_throttled_and_may_add_many(guest):
    records = guest.json("weighted.records")
    assert guest.stat("weighted", "throttled") == 0
    assert 1e8 <= records["counted"][0] <= 1.05 * records["running_ns"][0]
    assert_within(1, records["periods"][:2], records["counted"][:2])


@pytest.mark.parametrize("index, margin", [(0, 3000), (1, 300)])
def test_samples_do_not_keep_step_with_a_loop(guest, index, margin):
    """The loop has 100 faults, which both counts divide."""
    rows = {row["symbol"]: row["events"][index] for row in guest.json("lockstep")["symbols"]}
    assert [rows[name]["estimate"] for name in ("fault_75", "fault_25")] == approx(
        [15000, 5000], abs=margin)


def test_hot_set_is_not_underestimated(guest):
    """It slows its own turns."""
    reads, writes = guest.json("hot")["events"][:2]
    assert_within(guest.margin(3), [reads["estimate"], writes["estimate"]], [50000] * 2)
