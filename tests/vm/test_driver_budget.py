# SPDX-License-Identifier: GPL-2.0-or-later
"""The driver keeps to its budget, and counts one command exactly beside another."""

from pytest import approx

from guests import assert_files_estimate, assert_reports_estimate, boot

guest = boot("budget.sh", "--icount", arch="arm64")


def test_automatic_counts_follow_the_rate_and_the_budget(guest):
    usual, frugal = (guest.json(label)["events"] for label in ("rates", "frugal"))
    # The program runs for 0.4 s. A sample is taken to cost at least 5 us.
    assert 200 < sum(event["samples"] for event in usual) < 0.4 * 0.03 / 5e-6
    assert 20 < frugal[0]["samples"] < usual[0]["samples"] / 4
    assert usual[1]["samples"] > usual[1]["counted"] / 2


def test_explicit_count_stays_clear_of_a_throttle(guest):
    report = guest.json("eager")
    assert guest.stat("eager", "throttled") == 0
    assert "sampled less often" in " ".join(report["events"][0]["warnings"])
    assert_reports_estimate(0.5, report, [2e8])
    found = {row["symbol"]: row["events"][0]["estimate"] for row in report["symbols"]}
    assert [found[f"run_{share}"] for share in (50, 30, 20)] == approx([1e8, 6e7, 4e7], rel=0.1)


def test_rotation_learns_an_unknown_limit_from_a_throttle(guest):
    assert 1 <= guest.stat("unwarned", "throttled") <= 8
    events = guest.events("unwarned")
    assert_files_estimate(3, events, [events[0].total] * 2)


def test_command_is_counted_alone(guest):
    instructions, clock = guest.json("unrotated")["events"]
    assert instructions["exact"] and instructions["counted"] == approx(1e8, rel=0.003)
    # An instruction takes a nanosecond, and the kernel adds some of its own.
    assert 1e8 < clock["counted"] < 1.1e8


def test_rotated_totals_beside_a_neighbour(guest):
    report = guest.json("beside")
    assert (report["engine"], report["sets"]) == ("driver", 3)
    assert_reports_estimate(1.5, report, [4e8] * 18)


def test_turns_are_automatic_and_their_cost_is_told(guest):
    cost = guest.json("beside")["cost"]
    assert cost["automatic_interval"] and cost["turns"] > 100
    assert 10_000 < cost["switching_ns"] / cost["turns"] < 500_000
