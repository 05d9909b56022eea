# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds live estimates against what tests/programs/faults.c says it did, with wide margins."""

import json
from pathlib import Path
from statistics import mean

from pytest import approx

FAULTS = 400_000
EIGHT_ON_TWO = ["--counters=2"] + ["--event=page-faults:50:0:0:1,minor-faults:50:0:0:1"] * 4


def profile(sh, settings, *command):
    """Returns what the workload says it did, and the report."""
    truth = json.loads(sh.record(settings, *command).stdout)
    return truth, sh.report("-l")


def estimates(report, workload, index):
    """Each of the workload's functions with its estimate for one event."""
    return {row["symbol"]: row["events"][index]["estimate"] for row in report["symbols"]
            if Path(row["image"]).name == workload}


def assert_functions_match(truth, report):
    for index in range(len(report["events"])):
        found = estimates(report, "faults", index)
        total = sum(found.values())
        assert total == approx(truth["total"], rel=0.3)
        for name, faults in truth["functions"].items():
            assert found[name] / total == approx(faults / truth["total"], abs=0.08), name


def assert_rotated(report):
    assert report["complete"]
    assert report["sets"] == 4
    assert [event["set"] for event in report["events"]] == [0, 0, 1, 1, 2, 2, 3, 3]
    assert mean(event["share"] for event in report["events"]) == approx(0.25, abs=0.06)
    # A sample from outside its event's slices would be counted as lost.
    assert report["lost_samples"] == 0


def assert_totals_match(truth, report):
    events = report["events"]
    assert mean(event["counted"] for event in events) == approx(truth["total"] / 4, rel=0.25)
    for event in events:
        assert event["counted"] == approx(truth["total"] / 4, rel=0.6)
        assert event["estimate"] == approx(truth["total"], rel=0.25)
        assert event["counted"] <= event["low"] <= event["estimate"] <= event["high"]
        assert event["low"] < event["high"]
