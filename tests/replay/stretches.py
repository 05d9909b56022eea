# SPDX-License-Identifier: GPL-2.0-or-later
"""Scores the bins and windows of replayed traces against their known truth."""

import random
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Iterable, Sequence

from replays import COMMON, MS, Score, Trace, play, report_on

WINDOW_MS = (10, 300)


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
    found = report_on(session, f"--timeline={step}")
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
    found = report_on(session, "--summary", f"time:{start:.3f}ms-{start + length:.3f}ms")
    add_stretch(score, trace, found["window"][0], in_trace_order(trace, found, found["events"]))


def score_stretches(trace: Trace, seeds: Iterable[int], steps: Sequence[str],
                    nr_windows: int) -> dict[str, Score]:
    scores: dict[str, Score] = defaultdict(Score)
    with TemporaryDirectory() as directory:
        path = Path(directory) / "trace.tsv"
        trace.write(path)
        for seed in seeds:
            session, generator = f"--session-dir={directory}/{seed}", random.Random(seed)
            play(path, seed, ["--shuffle"], f"{directory}/{seed}")
            for step in steps:
                add_timeline(scores, trace, session, step)
            for _ in range(nr_windows):
                add_window(scores["windows"], trace, session, generator)
    return scores
