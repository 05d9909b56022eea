# SPDX-License-Identifier: GPL-2.0-or-later
"""CPUs that come online, and CPUs that idle."""

import pytest

from guests import boot

guest = boot("whole.sh")


@pytest.mark.parametrize("engine", ["perf", "driver"])
def test_idle_time_is_no_cpu_time(guest, engine):
    report = guest.json(f"idle.{engine}")
    # The clocks of both CPUs ran all the time, and our own start is slow in an emulator.
    assert 0 < report["events"][0]["estimate"] < 1.5 * report["elapsed_ns"]


def test_an_idle_cpu_is_left_asleep(guest):
    before, after = (int(line.split()[2]) for line in guest.text("asleep").splitlines()
                     if "LOC:" in line or "arch_timer" in line)
    # The clock alone would have interrupted it 2,000 times.
    assert after - before < 1500


def test_leaving_a_cpuset_is_named(guest):
    assert guest.json("caged")["complete"]
    assert not guest.json("escaped")["complete"]
    assert "left the cpuset" in " ".join(guest.json("escaped")["warnings"])


@pytest.mark.parametrize("engine", ["perf", "driver"])
def test_a_command_is_counted_on_a_cpu_that_comes_online(guest, engine):
    report = guest.json(f"command.{engine}")
    found = {row["symbol"]: row["events"][0]["estimate"] for row in report["symbols"]}
    assert found["fault_50"] == pytest.approx(1000, rel=0.01)
    assert report["complete"] and report["events"][0]["exact"]


def test_a_cpu_that_the_perf_engine_missed_is_named(guest):
    report = guest.json("visited")
    assert not report["complete"] and not report["events"][0]["exact"]
    assert "CPU 1 came online" in " ".join(report["warnings"])
    assert guest.json("unvisited")["complete"]
