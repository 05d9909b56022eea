# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds the figures of rotated runs against the truth."""

from concurrent.futures import ThreadPoolExecutor
from math import hypot
from os import cpu_count
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple, Sequence

from catalogue import Program
from figures import METRIC, Figure, Key, ratios, read
from harness import percent_error
from truth import Truth, is_steady, load_truth

RARE_BELOW = 1000  # events in a run; such an event's figures are shown apart, and not judged
# These are counted all the time to measure progress, or go one for one with what is.
PACES = ("page-faults", "minor-faults", "trace.exceptions.page_fault_user", "trace.raw_syscalls.")


class Score(NamedTuple):
    program: Program
    run: Path
    seconds: float
    key: Key
    truth: Truth
    figure: Figure

    @property
    def event(self) -> str:
        names = self.program.events
        if self.key.kind == METRIC:
            return f"{names[self.key.event]}/{names[ratios(self.program)[self.key.event]]}"
        return names[self.key.event]

    @property
    def rare(self) -> bool:
        return self.truth.events < RARE_BELOW

    @property
    def pace(self) -> bool:
        return all(name.startswith(PACES) for name in self.event.split("/"))

    @property
    def error(self) -> float:
        return percent_error(self.figure.estimate, self.truth.value)

    @property
    def half_width(self) -> float:
        return 50 * (self.figure.high - self.figure.low) / self.truth.value

    @property
    def held(self) -> bool:
        """The estimate's error and the run's own deviation are independent, so their 95% bounds
        add as squares. A few runs that agree do not rule out one event more or less."""
        estimate, low, high = self.figure
        reach = high - estimate if self.truth.value > estimate else estimate - low
        doubt = self.truth.doubt if self.key.kind == METRIC else max(self.truth.doubt, 1)
        return abs(self.truth.value - estimate) <= hypot(reach, doubt)


class Summary(NamedTuple):
    """All but the number are percentages."""
    number: int
    held: float
    error: float
    half_width: float


def summarize(scores: Sequence[Score]) -> Summary:
    return Summary(len(scores), 100 * mean(score.held for score in scores),
                   mean(score.error for score in scores),
                   median(score.half_width for score in scores))


def score_program(program: Program, directory: Path) -> tuple[list[Score], dict[Key, Truth]]:
    """Returns the scores, and what had none because it differs too much between runs."""
    truths = load_truth(program, directory / "truth.json")
    unsteady = {key: truth for key, truth in truths.items() if not is_steady(key, truth)}
    runs = sorted(directory.glob("run-*"))
    with ThreadPoolExecutor(cpu_count()) as pool:
        readings = list(pool.map(lambda run: read(program, run), runs))
    return [Score(program, run, reading.seconds, key, truth, reading.figure(key))
            for run, reading in zip(runs, readings)
            for key, truth in truths.items() if key not in unsteady], unsteady
