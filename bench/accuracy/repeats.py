# SPDX-License-Identifier: GPL-2.0-or-later
"""False and missed failures of --fail-over on live programs. DRAWS sets the comparisons' number."""

import os
import random
from pathlib import Path
from typing import Callable

from common import Bench, main
from harness import OPCONTROL, program
from reruns import percent_failing, take_runs

DRAWS = int(os.environ.get("DRAWS", "100"))
BATCHES = 3  # of either build, in turn, so that both meet the machine's moods
WORSE = 1.3


def sizes(work: float) -> str:
    generator = random.Random(1)
    return "".join(f"{400 * round(generator.gauss(50, 4) * work)}\n" for _ in range(1000))


def words(work: float) -> str:
    generator = random.Random(1)
    return " ".join(f"{generator.paretovariate(0.3):.3g}" for _ in range(round(100_000 * work)))


def query(work: float) -> str:
    return ("with recursive n(i) as (select 1 union all select i + 1 from n "
            f"where i < {200_000 * work}) select sum(i * i % 7) from n;")


PROGRAMS: list[tuple[str, Callable[[float], str], list[str]]] = [
    ("work that varies by 8%", sizes,
     ["sh", "-c", f"exec {program('faults')} $(shuf -n1 input) plain"]),
    ("gzip", words, ["gzip", "-9kf", "input"]),
    ("xz", words, ["xz", "-2kf", "input"]),
    ("sqlite3", query, ["sqlite3", ":memory:", ".read input"]),
]


def measure(bench: Bench) -> None:
    directory = Path(bench.directory) / "oprofile_data"
    for name, make_input, command in PROGRAMS:
        same: list[str] = []
        worse: list[str] = []
        for pool, work, runs in [(same, 1, 12), (worse, WORSE, 8)] * BATCHES:
            (Path(bench.directory) / "input").write_text(make_input(work))
            bench.run(OPCONTROL, "--event=cpu-clock,page-faults", f"--repeat={runs}", "--",
                      *command)
            pool += take_runs(directory)
        bench.at_most(f"{name}: fails against itself",
                      percent_failing(directory, same, same, DRAWS), 1, "%")
        bench.at_least("  30% more work is caught",
                       percent_failing(directory, same, worse, DRAWS), 95, "%")


if __name__ == "__main__":
    main(f"--fail-over=2 on 8 runs against 8, {DRAWS} comparisons each", measure)
