# SPDX-License-Identifier: GPL-2.0-or-later
"""scaling.py [SAMPLES]: the cost of recording and reporting on a machine ten times the size.

The functions, processes and CPUs each grow tenfold alone, and then along with the samples, whose
cost could otherwise hide theirs.
"""

import sys
from typing import NamedTuple

from common import Bench, Cost, main
from harness import BUILD, OPREPORT

SAMPLES = int(sys.argv[1]) if sys.argv[1:] else 2_000_000
RUNS = 3
BY_THREAD, BY_CPU = 4, 8
BUSY_CPUS, SAMPLES_A_SECOND = 256, 4000
REPORTS = ["-l", "-c", "--summary"]


class Size(NamedTuple):
    samples: int = SAMPLES // 10
    functions: int = 2000
    processes: int = 1000
    cpus: int = 25
    separate: int = 0
    depth: int = 12


ALONE = {
    "functions": Size(functions=20_000),
    "processes": Size(processes=10_000),
    "CPUs": Size(cpus=256),
}
LARGER = {
    "samples": Size(SAMPLES),
    **ALONE,
    **{f"{name} and samples": size._replace(samples=SAMPLES) for name, size in ALONE.items()},
}


def record(bench: Bench, size: Size, runs: int) -> Cost:
    return bench.median_cost(runs, str(BUILD / "bin" / "synthesize"), "session", *map(str, size))


def report(bench: Bench, *options: str) -> Cost:
    return bench.median_cost(RUNS, OPREPORT, "--session-dir=session", *options)


def costs(bench: Bench, size: Size) -> dict[str, Cost]:
    return {"recording": record(bench, size, RUNS),
            **{f"opreport {option}": report(bench, option) for option in REPORTS}}


def cost_in_parts(bench: Bench, size: Size, separate: int) -> Cost:
    """Of images: a table of functions by parts has a hundred times the cells."""
    record(bench, size._replace(separate=separate), 1)
    return report(bench, "event:a")


def compare(bench: Bench, label: str, small: Cost, large: Cost) -> None:
    ratio = large.seconds / small.seconds
    bench.judge(label, ratio, "times",
                f"target 12 ({large.seconds:.2f} s, {large.megabytes:.0f} MB) ", ratio <= 12)


def keep_up(bench: Bench) -> None:
    """One thread collects. The time includes making the samples up, which engines' threads do."""
    busy = Size(SAMPLES, cpus=BUSY_CPUS)
    bench.at_least(f"{BUSY_CPUS} busy CPUs: samples collected a second",
                   SAMPLES / record(bench, busy._replace(depth=1), RUNS).seconds / 1e6,
                   BUSY_CPUS * SAMPLES_A_SECOND / 1e6, "million")
    bench.note(f"{BUSY_CPUS} busy CPUs: the same with stacks of {busy.depth}",
               SAMPLES / record(bench, busy, RUNS).seconds / 1e6, "million")


def measure(bench: Bench) -> None:
    keep_up(bench)
    small = costs(bench, Size())
    for name, size in LARGER.items():
        for step, large in costs(bench, size).items():
            compare(bench, f"{name}: {step}", small[step], large)
            if name == "samples":
                bench.at_most(f"{name}: {step}, memory", large.megabytes / small[step].megabytes,
                              1.25, "times")
    for name, separate in ("processes", BY_THREAD), ("CPUs", BY_CPU):
        compare(bench, f"{name} and samples: a column for each",
                cost_in_parts(bench, Size(), separate),
                cost_in_parts(bench, LARGER[f"{name} and samples"], separate))


if __name__ == "__main__":
    main(f"Ten times the size, to {SAMPLES:,} samples (CPU time, median of {RUNS})", measure)
