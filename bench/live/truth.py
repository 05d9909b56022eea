# SPDX-License-Identifier: GPL-2.0-or-later
"""What a program really does, from runs in which nothing rotates.

Three runs sample every event. A fourth hardly samples, and so runs faster: a total that depends
on the program's speed then shows a spread. The run that is judged is yet another, so the truth is
a range, the 95% prediction interval of one more run. A figure whose range is wide is not judged.
"""

import json
import shutil
from math import sqrt
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from catalogue import Program
from figures import FUNCTION, METRIC, PHASE, TOTAL, Key, ratios, read
from recording import Recorder

SPARSE = 100_000
COUNTS = (1, 1, 1, SPARSE)
COUNTED = (TOTAL, METRIC)  # the other kinds come from samples
STUDENT_95 = {3: 4.303, 4: 3.182}  # by the number of runs
WIDEST_DOUBT = {TOTAL: 0.01, METRIC: 0.01, PHASE: 0.02, FUNCTION: 0.02}
LEAST_SHARE = 0.01  # of its event, for a function or a phase


class Truth(NamedTuple):
    value: float
    doubt: float  # half the range
    events: float  # the total of its event; for a metric, of the rarer one


def record_truth(recorder: Recorder, path: Path) -> None:
    """Keeps the figures alone, since sessions with every sample are large."""
    if path.exists() or recorder.program.known:
        return
    session = path.with_name("unrotated")
    recorder.unrotated(session, SPARSE)  # only to warm the caches
    runs = []
    for count in COUNTS:
        shutil.rmtree(session, ignore_errors=True)
        recorder.unrotated(session, count)
        runs.append([(*key, figure.estimate)
                     for key, figure in read(recorder.program, session).figures.items()
                     if figure.estimate and (count == 1 or key.kind in COUNTED)])
    shutil.rmtree(session)
    path.write_text(json.dumps(runs))


def in_functions(run: dict[Key, float], event: int) -> float:
    return sum(value for key, value in run.items() if key[:2] == (FUNCTION, event))


def load_truth(program: Program, path: Path) -> dict[Key, Truth]:
    if program.known:
        return {Key(TOTAL, event): Truth(total, 0, total)
                for event, total in enumerate(program.known)}
    runs = [{Key(*key): value for *key, value in run} for run in json.loads(path.read_text())]

    sampled = [run for run, count in zip(runs, COUNTS) if count == 1]
    placed = [mean(in_functions(run, event) for run in sampled)
              for event in range(len(program.events))]
    # Where others add to an event, only the program's own functions were kept.
    totals = [mean(run.get(Key(TOTAL, event), own) for run in sampled)
              for event, own in enumerate(placed)]
    truths = {}
    for key in runs[0]:
        values = [run.get(key, 0) for run in (runs if key.kind in COUNTED else sampled)]
        doubt = STUDENT_95[len(values)] * stdev(values) * sqrt(1 + 1 / len(values))
        events = totals[key.event]
        if key.kind not in COUNTED:
            doubt += mean(values) * abs(1 - placed[key.event] / events)  # for lost samples
        if key.kind == METRIC:
            events = min(events, totals[ratios(program)[key.event]])
        if key.kind == METRIC or mean(values) >= LEAST_SHARE * events:
            truths[key] = Truth(mean(values), doubt, events)
    return truths


def is_steady(key: Key, truth: Truth) -> bool:
    return truth.doubt <= WIDEST_DOUBT[key.kind] * truth.value
