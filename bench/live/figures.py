# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads every figure of a recording, under keys that are the same in all runs of a program."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from catalogue import Mode, Program
from harness import OPREPORT

TOTAL, FUNCTION, PHASE, METRIC = KINDS = ("totals", "functions", "phases", "metrics")
OCOUNT_OUTPUT = "ocount.csv"


class Key(NamedTuple):
    kind: str
    event: int  # its place in the program's list; of a metric, the numerator's
    row: str = ""


class Figure(NamedTuple):
    estimate: float
    low: float
    high: float


class Reading(NamedTuple):
    figures: dict[Key, Figure]
    seconds: float

    def figure(self, key: Key) -> Figure:
        """A function that has no samples at all is not listed. It gets the narrowest interval
        that the report gives to one which has none of this event."""
        if key in self.figures:
            return self.figures[key]
        return min((figure for other, figure in self.figures.items()
                    if other[:2] == key[:2] and not figure.estimate), default=Figure(0, 0, 0))


def ratios(program: Program) -> dict[int, int]:
    """The metrics: each event of the first half of the list over one of the second."""
    half = len(program.events) // 2
    return {index: index + half for index in range(half)
            if program.events.count(program.events[index + half]) == 1}


def is_shared(program: Program, event: int) -> bool:
    """Whether other programs on the machine add to the event's total."""
    return program.mode is Mode.SYSTEM_WIDE and not program.events[event].startswith("trace.")


def figure_of(entry: Any) -> Figure:
    low, high = entry["low"], entry["high"]
    return Figure(entry["estimate"] or 0, low or 0, float("inf") if high is None else high)


def read_session(program: Program, directory: Path) -> Reading:
    names = program.events
    metrics = [f"--metric=m{over}={{{names[over]}}}/{{{names[under]}}}"
               for over, under in ratios(program).items()]
    result = subprocess.run(
        [OPREPORT, f"--session-dir={directory}", "--format=json", "-l", "--phases", *metrics],
        capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"cannot report {directory}:\n{result.stderr}")
    report = json.loads(result.stdout)

    rows = [(TOTAL, "", report)]
    rows += [(PHASE, phase["name"], phase) for phase in report["phases"]]
    rows += [(FUNCTION, f"{Path(row['image']).name}:{row['symbol']}", row)
             for row in report["symbols"]]
    figures = {Key(kind, event, name): figure_of(entry)
               for kind, name, row in rows for event, entry in enumerate(row["events"])
               if not is_shared(program, event) or name.startswith("pitfalls:")}
    by_name = {metric["name"]: metric for metric in report["metrics"]}
    figures |= {Key(METRIC, over): figure_of(by_name[f"m{over}"]) for over in ratios(program)}
    return Reading(figures, report["elapsed_ns"] / 1e9)


def read_counts(directory: Path) -> Reading:
    with open(directory / OCOUNT_OUTPUT) as file:
        figures = {Key(TOTAL, event): Figure(float(count), float(low), float(high))
                   for event, (_, count, _, low, high) in enumerate(csv.reader(file))}
    return Reading(figures, float((directory / "seconds").read_text()))


def read(program: Program, directory: Path) -> Reading:
    if (directory / OCOUNT_OUTPUT).exists():
        return read_counts(directory)
    return read_session(program, directory)
