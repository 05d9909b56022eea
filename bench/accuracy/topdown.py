# SPDX-License-Identifier: GPL-2.0-or-later
"""Top-down verdicts on the pretend PMU, with each vendor's counters, events and periods.

A replayed program of 2 s has four functions, bound by the front end, bad speculation, memory and
the core. Each seed draws another program and another rotation.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from common import Bench, main
from harness import Shell
from pipeline import CPUS, score

SEEDS = 100


def score_cpu(cpu: str) -> tuple[list[int], float]:
    with TemporaryDirectory() as directory:
        return score(Shell(Path(directory)), cpu, range(SEEDS))


def measure(bench: Bench) -> None:
    with ProcessPoolExecutor() as pool:
        for cpu, (right, held) in zip(CPUS, pool.map(score_cpu, CPUS)):
            bench.at_least(f"{cpu}: the rarest right verdict", 100 * min(right) / SEEDS, 95, "%")
            bench.at_least(f"{cpu}: intervals that held", 100 * held, 93, "%")


if __name__ == "__main__":
    main(f"Top-down analysis on a pretend PMU, {SEEDS} seeds", measure)
