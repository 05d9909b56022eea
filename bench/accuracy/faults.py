# SPDX-License-Identifier: GPL-2.0-or-later
"""Totals and functions' shares against a program that causes known numbers of page faults."""

from typing import Any, Iterator

from common import Bench, main
from harness import percent_error

FAULTS = 1_200_000
SETTINGS = ["--counters=2"] + ["--event=page-faults:50:0:0:1,minor-faults:50:0:0:1"] * 4


def share_errors(truth: Any, report: Any) -> Iterator[float]:
    rows = {row["symbol"]: row["events"] for row in report["symbols"]}
    for name, faults in truth["functions"].items():
        for figure, event in zip(rows[name], report["events"]):
            yield 100 * abs(figure["estimate"] / event["estimate"] - faults / truth["total"])


def measure(bench: Bench) -> None:
    for mode in ("plain", "threads", "forks", "exec", "migrate"):
        truth, report = bench.profile(SETTINGS, "faults", str(FAULTS), mode)
        events = report["events"]
        worst = max(percent_error(event["estimate"], truth["total"]) for event in events)
        counted = sum(event["counted"] for event in events) / len(events)

        bench.at_most(f"{mode}: worst error of a total", worst, 5, "%")
        bench.at_most(f"{mode}: worst error of a function's share",
                      max(share_errors(truth, report)), 3, "points")
        bench.at_most(f"{mode}: samples lost or outside their slices", report["lost_samples"], 0)
        bench.note(f"{mode}: raw counts, of the truth", 100 * counted / truth["total"], "%",
                   "expected about 25 %")


if __name__ == "__main__":
    main("8 page-fault events on 2 counters", measure)
