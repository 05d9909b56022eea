# SPDX-License-Identifier: GPL-2.0-or-later
"""Watchpoints whose hits slow the program, eight times as much in one set as in another."""

import platform
import time
from statistics import mean
from typing import Any

from common import Bench, main
from harness import BUILD, percent_error

EVENTS = [f"--event=watch.heat+{8 * word}" for word in range(32)]
HITS_PER_ROUND = 2.25  # on the four words that are watched, averaged over the sets
SECONDS = 4


def seconds_of(bench: Bench, *argv: str) -> float:
    start = time.perf_counter()
    bench.run(*argv)
    return time.perf_counter() - start


def run(bench: Bench, rounds: int, work: int) -> tuple[list[tuple[Any, int]], float]:
    """Returns each event with its truth, and the time of a round."""
    start = time.perf_counter()
    truth, report = bench.profile(EVENTS, "heat", str(rounds), str(work))
    return list(zip(report["events"], truth)), (time.perf_counter() - start) / rounds


def held(event: Any, truth: int) -> bool:
    return bool(event["low"] <= truth <= event["high"])


def measure(bench: Bench) -> None:
    if platform.machine() != "x86_64":
        print("  skipped: needs x86-64's debug registers")
        return
    step = seconds_of(bench, str(BUILD / "tests" / "programs" / "heat"), "10", "20000000") / 2e8
    very_hot, round_of_hits = run(bench, 200_000, 32)

    work = int(2 * round_of_hits / step)
    hot, round_seconds = run(bench, int(SECONDS / round_of_hits / 3), work)
    bench.note("a hit takes", 1e6 * round_of_hits / HITS_PER_ROUND, "us")
    bench.note("hits' part of the run time", 100 * (1 - work * step / round_seconds), "%")
    bench.note("mean error, scaled by time alone",
               mean(percent_error(event["counted"] / event["share"], truth)
                    for event, truth in hot), "%")
    bench.at_most("mean error",
                  mean(percent_error(event["estimate"], truth) for event, truth in hot), 8, "%")
    bench.at_most("intervals that miss, of 32", sum(not held(*pair) for pair in hot), 3)
    bench.at_most("nothing but hits: wrong without a warning, of 32",
                  sum(not held(*pair) and not pair[0]["warnings"] for pair in very_hot), 0)


if __name__ == "__main__":
    main("32 watchpoints of unequal heat", measure)
