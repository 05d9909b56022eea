# SPDX-License-Identifier: GPL-2.0-or-later
"""How often the intervals of bins and windows hold the truth of replayed traces."""

import json
import os
import random
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Iterable, Sequence

from common import BUILD, OPREPORT, Bench, main
from replays import COMMON, COUNTERS, MS, REAL, Score, Trace

SEEDS = range(int(os.environ.get("SEEDS", "20")))
STEPS = ["10ms", "auto", "100ms"]
WINDOW_MS = (10, 300)


def report(session: str, *options: str) -> Any:
    return json.loads(subprocess.run([OPREPORT, "--format=json", session, *options], check=True,
                                     capture_output=True).stdout)


def add_stretch(score: Score, trace: Trace, stretch: Any, figures: Any) -> None:
    """Events that are rare in the whole trace are left out, as they are for totals."""
    before, after = (trace.counts_at(min(stretch[end], trace.times[-1]))
                     for end in ("start_ns", "end_ns"))
    for event, first, last, figure in zip(trace.events, before, after, figures):
        truth = round(last - first)
        if trace.totals[event] >= COMMON and truth and figure["estimate"] is not None:
            score.add(figure, truth)


def in_trace_order(trace: Trace, found: Any, figures: Any) -> list[Any]:
    by_name = {event["name"]: figure for event, figure in zip(found["events"], figures)}
    return [by_name[event] for event in trace.events]


def add_timeline(scores: dict[str, Score], trace: Trace, session: str, step: str) -> None:
    found = report(session, f"--timeline={step}")
    bins = found["timeline"]["bins"]
    for one in bins:
        add_stretch(scores[step], trace, one, in_trace_order(trace, found, one["events"]))
    for index, event in enumerate(found["events"]):
        if trace.totals[event["name"]] >= COMMON:
            summed = {key: sum(one["events"][index][key] or 0 for one in bins)
                      for key in ("estimate", "low", "high")}
            scores[f"{step}, summed"].add(summed, event["estimate"])


def add_window(score: Score, trace: Trace, session: str, generator: random.Random) -> None:
    length = min(generator.uniform(*WINDOW_MS), trace.times[-1] / MS / 2)
    start = generator.uniform(0, trace.times[-1] / MS - length)
    found = report(session, "--summary", f"time:{start:.3f}ms-{start + length:.3f}ms")
    add_stretch(score, trace, found["window"][0], in_trace_order(trace, found, found["events"]))


def score(trace: Trace, seeds: Iterable[int], steps: Sequence[str],
          nr_windows: int) -> dict[str, Score]:
    scores: dict[str, Score] = defaultdict(Score)
    with TemporaryDirectory() as directory:
        path = Path(directory) / "trace.tsv"
        trace.write(path)
        for seed in seeds:
            session, generator = f"--session-dir={directory}/{seed}", random.Random(seed)
            subprocess.run([BUILD / "bin" / "replay", path, f"--counters={COUNTERS}", "--shuffle",
                            "--mux-interval=1", f"--seed={seed}", session], check=True)
            for step in steps:
                add_timeline(scores, trace, session, step)
            for _ in range(nr_windows):
                add_window(scores["windows"], trace, session, generator)
    return scores


def measure(bench: Bench) -> None:
    for name in REAL:
        scores = score(Trace(name), SEEDS, STEPS, nr_windows=10)
        for kind in [*STEPS, "windows"]:
            bench.at_most(f"{name}, {kind}: intervals that miss", 100 - scores[kind].coverage, 10,
                          "%")
        bench.at_most(f"{name}: sum of bins against the total", scores["auto, summed"].error, 3,
                      "%")


if __name__ == "__main__":
    main(f"Bins and windows, 13 events on 4 counters at 1 ms, {len(SEEDS)} seeds", measure)
