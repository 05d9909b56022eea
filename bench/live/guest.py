# SPDX-License-Identifier: GPL-2.0-or-later
"""The driver against known counts, in a guest whose counters are exact."""

import json
import re
from pathlib import Path
from statistics import mean, median
from typing import Any

from common import Bench, main
from harness import ROOT

VM = ROOT / "tests" / "vm"
RUNS = 3
COPIES = 50_000
MILLIONS = 200
# What dd does besides copying, and by how much two starts of one program differ.
OTHER_CALLS = 100
OTHER_INSTRUCTIONS = 1000


def run_guest(bench: Bench) -> str:
    return bench.run(
        str(VM / "run"), "--icount", "--copy", str(VM / "guest" / "common.sh"),
        "--copy", str(Path(__file__).with_suffix(".sh")), "arm64", "6.1",
        f"sh guest.sh {RUNS} {COPIES} {MILLIONS}")


def events_of(output: str, label: str, number: int) -> list[Any]:
    """The first @number events of each report that the guest showed under @label."""
    reports = re.findall(rf"^@@ {label}\.\d+\n(.*?)^@@=", output, re.MULTILINE | re.DOTALL)
    return [event for report in reports for event in json.loads(report)["events"][:number]]


def score(bench: Bench, title: str, events: list[Any], truth: int, others: int) -> None:
    """The true count is within @others of @truth."""
    errors = [abs(event["estimate"] / truth - 1) for event in events]
    held = [event["low"] <= truth + others and truth - others <= event["high"]
            for event in events]
    widths = [(event["high"] - event["low"]) / 2 / truth for event in events]
    bench.at_most(f"{title}: mean error", 100 * mean(errors), 3, "%")
    bench.at_least(f"{title}: intervals that held", 100 * sum(held) / len(held), 80, "%")
    bench.note(f"{title}: median half-width", 100 * median(widths), "%")


def measure(bench: Bench) -> None:
    output = run_guest(bench)
    instructions = events_of(output, "unrotated", 1)[0]["counted"]
    score(bench, "driver, hot tracepoints", events_of(output, "tracepoints", 2), COPIES,
          OTHER_CALLS)
    score(bench, "driver, 12 events on 6", events_of(output, "counters", 12), instructions,
          OTHER_INSTRUCTIONS)


if __name__ == "__main__":
    main("The driver in a guest", measure)
