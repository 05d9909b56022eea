# SPDX-License-Identifier: GPL-2.0-or-later
"""Errors and intervals on replayed traces, beside a model of perf. SEEDS sets the runs of each."""

import os
from statistics import mean

from common import Bench, main
from replays import REAL, Scores, Trace, perf_error, score

SEEDS = range(int(os.environ.get("SEEDS", "100")))
PERIODS_MS = [2, 3, 4, 5, 6, 8, 12, 16, 32, 64]
NEAR_ROUND_MS = [3.9, 4.1, 4.2]
ROW = "  {:10}{:>10}{:>10}{:>8}{:>12}{:>12}{:>16}"


def print_row(name: str, trace: Trace, scores: Scores) -> tuple[float, float]:
    slow, fast = perf_error(trace, 4, SEEDS), perf_error(trace, 1, SEEDS)
    figures = [slow, fast, scores.totals.error, scores.totals.width_over_error]
    coverages = [scores.totals.coverage, scores.functions.coverage]
    print(ROW.format(name, *(f"{figure:.2f}" for figure in figures),
                     *(f"{coverage:.1f}%" for coverage in coverages)), flush=True)
    return slow, fast


def measure_traces(bench: Bench) -> None:
    traces = {name: Trace(name) for name in [*REAL, "frame4", "frame7"]}
    scores, perf = {}, {}
    print(ROW.format("error, %", "perf 4 ms", "perf 1 ms", "opmux", "width/error", "totals held",
                     "functions held"))
    for name, trace in traces.items():
        scores[name] = score(trace, SEEDS)
        perf[name] = print_row(name, trace, scores[name])

    ours = mean(scores[name].totals.error for name in REAL)
    bench.note("real traces: mean error", ours, "%")
    bench.at_most("  over perf's at 4 ms", ours / mean(perf[name][0] for name in REAL), 0.30)
    bench.at_most("  over perf's at 1 ms", ours / mean(perf[name][1] for name in REAL), 0.50)
    bench.at_most("  widest mean half-width over mean error",
                  max(scores[name].totals.width_over_error for name in REAL), 4)
    bench.at_most("intervals that miss, in the worst trace",
                  max(100 - part.coverage for one in scores.values()
                      for part in (one.totals, one.functions)), 10, "%")
    for name in REAL:
        rare = scores[name].rare_totals
        bench.note(f"{name}: mean error of rare events", rare.error, "%",
                   f"held {rare.coverage:.0f}%, held or warned of "
                   f"{100 * mean(rare.held_or_warned):.0f}%")


def measure_periods(bench: Bench) -> None:
    for period in PERIODS_MS:
        totals = score(Trace("frame4", period / 4), SEEDS).totals
        bench.at_most(f"loop of {period} ms (held {totals.coverage:.0f}%): mean error",
                      totals.error, 4, "%")
    for near in NEAR_ROUND_MS:
        totals = score(Trace("frame4", near / 4), SEEDS).totals
        bench.note(f"loop of {near} ms (held {totals.coverage:.0f}%): mean error", totals.error,
                   "%", "almost one round: the hardest case")


def measure(bench: Bench) -> None:
    measure_traces(bench)
    measure_periods(bench)


if __name__ == "__main__":
    main(f"13 events on 4 counters at 1 ms, {len(SEEDS)} seeds", measure)
