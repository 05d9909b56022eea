# SPDX-License-Identifier: GPL-2.0-or-later
"""--overhead, --mux-interval, and what reports say that a recording cost."""

import re

import pytest
from pytest import approx

from privileges import IS_ROOT, PARANOID

ROTATING = ["--counters=1", "--event=page-faults,minor-faults"]
BUSY = ["timeout", "0.5", "sh", "-c", "while :; do :; done"]

pytestmark = pytest.mark.skipif(
    PARANOID > 2 and not IS_ROOT, reason="perf_event_paranoid forbids profiling")


def record(sh, *options):
    said = sh.run("opcontrol", *ROTATING, *options, "--", *BUSY, status=124).stderr
    return said, sh.report("--summary")


def test_the_summary_and_json_agree_on_the_cost(sh):
    said, report = record(sh)
    cost = report["cost"]
    shown = re.search(r"Cost: sampling (\S+)%, switching (\S+)% \(budget 5%\).* took (\S+)%", said)
    assert [float(number) for number in shown.groups()] == approx(
        [cost[f"{part}_percent"] for part in ("sampling", "switching", "recorder")], abs=0.06)
    assert cost["automatic_interval"] and cost["switching_ns"] > 0 and cost["recorder_ns"] > 0
    assert report["mux_interval_ms"] * 1e6 * (cost["turns"] + 1) == approx(
        report["elapsed_ns"], rel=0.1)


def test_a_smaller_budget_takes_fewer_turns(sh):
    assert record(sh, "--overhead=0.01")[1]["cost"]["turns"] < record(sh)[1]["cost"]["turns"] / 2


def test_an_explicit_interval_is_obeyed_whatever_the_budget(sh):
    _, report = record(sh, "--overhead=0.01", "--mux-interval=20")
    assert report["mux_interval_ms"] == 20 and not report["cost"]["automatic_interval"]
    assert 5 <= report["cost"]["turns"] <= report["elapsed_ns"] / 20e6


@pytest.mark.parametrize("text", ["2.5", "2.5%", "2,5", " 2.5 %"])
def test_a_budget_as_people_type_it(sh, text):
    sh.run("opcontrol", f"--overhead={text}", "--event=page-faults", "--", "true")
    assert sh.report("--summary")["cost"]["budget_percent"] == 2.5


@pytest.mark.parametrize("text", ["0", "51", "-1", "nan", "5x", "%"])
def test_a_bad_budget_is_refused_with_the_range(sh, text):
    assert "0.01 to 50" in sh.refused("opcontrol", f"--overhead={text}", "--", "true")
