# SPDX-License-Identifier: GPL-2.0-or-later
"""Replays counter traces, and scores reports and a model of perf against their known truth."""

import bisect
import json
import random
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, groupby
from math import inf
from os import cpu_count
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any, Iterable, Sequence

from harness import BUILD, OPREPORT, percent_error

TRACES = Path(__file__).resolve().parent / "traces"
REAL = ["bzip2", "python", "sqlite", "xz"]
COUNTERS = 4
COMMON = 100_000  # occurrences; rarer events are scored apart
MAJOR = 0.01  # a function's part of an event
TENTH = (0.07, 0.13)  # the part of an event that a function has, for a doubling to be planted
MS = 1_000_000


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


class Trace:
    """One of tests/replay/traces, with every step's time multiplied by `stretch`."""

    def __init__(self, name: str, stretch: float = 1) -> None:
        text = subprocess.run(["zstd", "-dc", TRACES / f"{name}.tsv.zst"], check=True,
                              capture_output=True, text=True).stdout
        self.header, *self.rows = [line.split("\t") for line in text.splitlines()]
        self.events = self.header[3:]
        self.functions: dict[tuple[str, str], int] = defaultdict(int)
        self.times, self.counts = [0], [[0] * len(self.events)]
        step = None
        for row in self.rows:
            row[2] = str(round(int(row[2]) * stretch))
            if row[0] != step:
                step = row[0]
                self.times.append(self.times[-1])
                self.counts.append(list(self.counts[-1]))
            self.times[-1] += int(row[2])
            for index, event in enumerate(self.events):
                self.counts[-1][index] += int(row[3 + index])
                self.functions[row[1], event] += int(row[3 + index])
        self.totals = dict(zip(self.events, self.counts[-1]))

    def write(self, path: Path) -> None:
        write_rows(path, [self.header, *self.rows])

    def plant(self, function: str) -> None:
        """Gives a new function a tenth of what each step has of every event."""
        rows = []
        for step, group in groupby(self.rows, key=lambda row: row[0]):
            taken = [0] * len(self.events)
            for row in group:
                for index, event in enumerate(self.events):
                    tenth = int(row[3 + index]) // 10
                    row[3 + index] = str(int(row[3 + index]) - tenth)
                    taken[index] += tenth
                    self.functions[row[1], event] -= tenth
                    self.functions[function, event] += tenth
                rows.append(row)
            rows.append([step, function, "1", *map(str, taken)])
        self.rows = rows

    def write_doubled(self, path: Path, function: str, event: str) -> None:
        at = self.header.index(event)
        write_rows(path, [self.header, *(
            [*row[:at], str(2 * int(row[at])), *row[at + 1:]] if row[1] == function else row
            for row in self.rows)])

    def tenths(self) -> list[tuple[str, str]]:
        """Each function, with a common event of which it has about a tenth."""
        return [(function, event) for (function, event), count in self.functions.items()
                if self.totals[event] >= COMMON
                and TENTH[0] <= count / self.totals[event] <= TENTH[1]]

    def counts_at(self, time: float) -> list[float]:
        step = min(bisect.bisect_right(self.times, time), len(self.times) - 1)
        part = (time - self.times[step - 1]) / (self.times[step] - self.times[step - 1])
        return [a + part * (b - a) for a, b in zip(self.counts[step - 1], self.counts[step])]


@dataclass
class Score:
    """Errors and half-widths are in percent of the truth."""

    errors: list[float] = field(default_factory=list)
    half_widths: list[float] = field(default_factory=list)
    held: list[bool] = field(default_factory=list)
    held_or_warned: list[bool] = field(default_factory=list)

    def add(self, figure: Any, truth: int) -> None:
        self.errors.append(percent_error(figure["estimate"], truth))
        self.half_widths.append(50 * (figure["high"] - figure["low"]) / truth)
        self.held.append(figure["low"] <= truth <= figure["high"])
        self.held_or_warned.append(self.held[-1] or bool(figure.get("warnings")))

    @property
    def error(self) -> float:
        return mean(self.errors)

    @property
    def coverage(self) -> float:
        return 100 * sum(self.held) / len(self.held)

    @property
    def width_over_error(self) -> float:
        return mean(self.half_widths) / self.error


@dataclass
class Scores:
    totals: Score = field(default_factory=Score)
    rare_totals: Score = field(default_factory=Score)
    functions: Score = field(default_factory=Score)

    def add(self, report: Any, trace: Trace) -> None:
        symbols = {row["symbol"]: row["events"] for row in report["symbols"]}
        for index, event in enumerate(report["events"]):
            total = trace.totals[event["name"]]
            if total:
                (self.totals if total >= COMMON else self.rare_totals).add(event, total)
            for (function, name), truth in trace.functions.items():
                if name == event["name"] and total >= COMMON and truth >= MAJOR * total:
                    absent = {"estimate": 0, "low": 0, "high": 0}
                    self.functions.add(symbols[function][index] if function in symbols else absent,
                                       truth)


def play(path: Path, seed: int, options: Sequence[str], directory: Path | str) -> None:
    subprocess.run([BUILD / "bin" / "replay", path, f"--counters={COUNTERS}", "--mux-interval=1",
                    f"--seed={seed}", f"--session-dir={directory}", *options], check=True)


def report_on(*words: Path | str) -> Any:
    return json.loads(subprocess.run([OPREPORT, "--format=json", *words], check=True,
                                     capture_output=True).stdout)


def replay(path: Path, seed: int, options: Sequence[str]) -> Any:
    with TemporaryDirectory() as directory:
        play(path, seed, options, directory)
        return report_on("-l", f"--session-dir={directory}")


@dataclass
class Trial:
    """One replay compared with another of the same trace, and with one that has a doubling."""

    false: list[Any]
    planted: tuple[str, str]
    found: bool
    held: bool


def try_pair(plain: Path, doubled: Path, planted: tuple[str, str], number: int) -> Trial:
    with TemporaryDirectory() as directory:
        first, same, changed = sessions = [Path(directory) / name for name in "abc"]
        for index, path in enumerate([plain, plain, doubled]):
            play(path, 3 * number + index, ["--shuffle"], sessions[index])
        report = report_on("--diff", first, changed)
        rows = [row for row in report["findings"] + report["others"]
                if (row["symbol"], row["event"]) == planted]
        return Trial(report_on("--diff", first, same)["findings"], planted,
                     any(row["verdict"] == "increase" for row in rows),
                     any(row["percent"]["low"] <= 100 <= (row["percent"]["high"] or inf)
                         for row in rows))


def compare_replays(trace: Trace, places: Sequence[tuple[str, str]], pairs: int) -> list[Trial]:
    """The doubling goes to each of `places`, a function and an event, in turn."""
    with TemporaryDirectory() as directory, ThreadPoolExecutor(cpu_count()) as pool:
        plain = Path(directory) / "plain"
        doubled = [Path(directory) / str(index) for index in range(len(places))]
        trace.write(plain)
        for path, place in zip(doubled, places):
            trace.write_doubled(path, *place)
        return list(pool.map(partial(try_pair, plain), cycle(doubled), cycle(places),
                             range(pairs)))


def score(trace: Trace, seeds: Iterable[int], options: Sequence[str] = ("--shuffle",)) -> Scores:
    scores = Scores()
    with TemporaryDirectory() as directory, ThreadPoolExecutor(cpu_count()) as pool:
        path = Path(directory) / "trace.tsv"
        trace.write(path)
        for report in pool.map(partial(replay, path, options=options), seeds):
            scores.add(report, trace)
    return scores


def perf_errors(trace: Trace, tick_ms: int, seed: int) -> list[float]:
    """The kernel's policy: the list of events moves by one each tick, and counts scale by time."""
    generator = random.Random(seed)
    order = generator.sample(range(len(trace.events)), len(trace.events))
    counted, running = [0.0] * len(order), [0.0] * len(order)
    start, end, duration = 0.0, generator.random() * tick_ms * MS, trace.times[-1]
    before = trace.counts_at(0)
    while start < duration:
        after = trace.counts_at(min(end, duration))
        for event in order[:COUNTERS]:
            counted[event] += after[event] - before[event]
            running[event] += min(end, duration) - start
        order.append(order.pop(0))
        start, end, before = end, end + tick_ms * MS, after
    return [percent_error(counted[event] * duration / running[event], truth)
            for event, truth in enumerate(trace.counts[-1]) if truth >= COMMON]


def perf_error(trace: Trace, tick_ms: int, seeds: Iterable[int]) -> float:
    return mean(error for seed in seeds for error in perf_errors(trace, tick_ms, seed))
