# SPDX-License-Identifier: GPL-2.0-or-later
"""The driver follows a command, a process or a cgroup, and leaves the other CPUs asleep."""

import pytest
from pytest import approx

from guests import assert_reports_estimate, boot

guest = boot("targets.sh")
# What starting a few programs adds to the faults that they declare.
STARTUP_FAULTS = 800


def faults_in_workload(report):
    return sum(row["events"][0]["estimate"] for row in report["symbols"]
               if row["symbol"].startswith("fault_"))


@pytest.mark.parametrize("label, message", [
    ("closed", "Invalid argument"), ("no_process", "No such process"),
    ("no_cgroup", "Bad file descriptor"), ("stranger", "Permission denied")])
def test_bad_targets_are_refused(guest, label, message):
    assert message in guest.error(label)


@pytest.mark.parametrize("label, faults", [("process", 2400), ("command", 1200), ("cgroup", 2400)])
def test_counts_and_samples_are_the_targets_alone(guest, label, faults):
    counted, records = guest.events(label)[0].counted, guest.json(f"{label}.records")
    assert faults <= counted < faults + STARTUP_FAULTS
    assert records["samples"][0] == records["counted"][0] == counted


@pytest.mark.parametrize("label", ["process", "cgroup"])
def test_children_are_followed_to_each_cpu(guest, label):
    assert min(guest.json(f"{label}.records")["cpu_samples"][:2]) >= 1200


def test_cpus_without_the_target_sleep(guest):
    assert guest.json("absent.records")["slices"] == 0
    assert guest.stat("absent", "sample_received") == 0
    assert guest.stat("absent", "multiplex_counter") < 50


def test_idle_cpus_sleep_unless_a_time_slice_is_given(guest):
    automatic, given = (guest.events(f"idle.{how}")[0].total for how in ("automatic", "given"))
    assert given > 1.5e9 and automatic < 0.8 * given
    assert (guest.stat("idle.automatic", "multiplex_counter")
            < guest.stat("idle.given", "multiplex_counter") / 2)


@pytest.mark.parametrize("label, faults", [("family", 2400), ("attached", 1200),
                                           ("container", 2400), ("set_user_id", 1200)])
def test_auto_follows_with_the_driver(guest, label, faults):
    report = guest.json(label)
    assert report["engine"] == "driver" and report["complete"], report["warnings"]
    assert faults_in_workload(report) == faults
    assert report["events"][0]["exact"]
    assert report["events"][0]["estimate"] < faults + STARTUP_FAULTS


def test_rotated_counts_of_two_cpus_add_up(guest):
    report = guest.json("rotated")
    assert (report["engine"], report["sets"]) == ("driver", 3)
    assert_reports_estimate(guest.margin(15), report, [120000] * 3)


def test_auto_falls_back_quietly_when_the_driver_is_taken(guest):
    report = guest.json("taken")
    assert report["engine"] == "perf"
    assert faults_in_workload(report) == approx(1200, rel=0.01)
    assert "driver" not in guest.text("taken.opcontrol")
