# SPDX-License-Identifier: GPL-2.0-or-later
"""How much each profiler slows a busy program of 10 s. Usage: slowdown.py [ROUNDS]

The program reads the clock in a loop and adds up the gaps of 0.5 to 100 us, which is far steadier
than timing it. Each round runs it alone, under perf and under opmux, in a random order. perf
samples cpu-clock at its default 4 kHz. opmux rotates eight over one counter at the same rate, and
is otherwise at its defaults. Its own CPU time is that of its processes, less the program's.
"""

import json
import random
import shutil
import sys
from statistics import median
from typing import NamedTuple

from common import Bench, children_seconds, main
from harness import BUILD, OPCONTROL

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 3
SECONDS = 10
PERIOD = 250_000
SETS = 8
PREFIXES: dict[str, list[str]] = {
    "alone": [],
    "perf": ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-o", "perf.data",
             "-e", "cpu-clock", "-c", str(PERIOD), "--"],
    "opmux": [OPCONTROL, "--counters=1", "--event=" + ",".join([f"cpu-clock:{PERIOD}"] * SETS),
              "--"],
}


class Run(NamedTuple):
    """In percent of the time that the loop ran."""

    holes: float
    away: float
    own_cpu: float


def run_under(bench: Bench, profiler: str, sleepers: int) -> Run:
    before = children_seconds()
    loop = json.loads(bench.run(*PREFIXES[profiler], str(BUILD / "bin" / "holes"),
                                str(1000 * SECONDS), str(sleepers)))
    own_ns = 1e9 * (children_seconds() - before) - loop["cpu"]
    return Run(*(100 * ns / loop["ran"] for ns in (loop["holes"], loop["away"], own_ns)))


def compare(bench: Bench, sleepers: int) -> None:
    runs: dict[str, list[Run]] = {profiler: [] for profiler in PREFIXES}
    for _ in range(ROUNDS):
        for profiler in random.sample(list(runs), len(runs)):
            runs[profiler].append(run_under(bench, profiler, sleepers))

    def beyond(profiler: str, base: str, part: str = "holes") -> float:
        return float(median(getattr(one, part) - getattr(other, part)
                            for one, other in zip(runs[profiler], runs[base])))

    label = f"{sleepers} sleeping threads"
    for profiler in ("perf", "opmux"):
        bench.note(f"{label}: {profiler}", beyond(profiler, "alone"), "%")
    bench.at_most(f"{label}: opmux beyond perf", beyond("opmux", "perf"), 1, "points")
    bench.note(f"{label}: the same in gaps over 100 us", beyond("opmux", "perf", "away"), "points",
               "noise, unless the machine is quiet")
    bench.at_most(f"{label}: opmux's CPU time", beyond("opmux", "alone", "own_cpu"), 4, "%")
    bench.note(f"{label}: perf's CPU time", beyond("perf", "alone", "own_cpu"), "%")


def measure(bench: Bench) -> None:
    if not shutil.which("perf"):
        print("  skipped: perf is not installed")
        return
    for sleepers in (0, 1000):
        compare(bench, sleepers)


if __name__ == "__main__":
    main(f"Slowdown of a {SECONDS} s loop, {SETS} sets (median of {ROUNDS} rounds)", measure)
