# SPDX-License-Identifier: GPL-2.0-or-later
"""How often the intervals of bins and windows hold the truth of replayed traces."""

import os

from common import Bench, main
from replays import REAL, Trace
from stretches import score_stretches

SEEDS = range(int(os.environ.get("SEEDS", "20")))
STEPS = ["10ms", "auto", "100ms"]


def measure(bench: Bench) -> None:
    for name in REAL:
        scores = score_stretches(Trace(name), SEEDS, STEPS, nr_windows=10)
        for kind in [*STEPS, "windows"]:
            bench.at_most(f"{name}, {kind}: intervals that miss", 100 - scores[kind].coverage, 10,
                          "%")
        bench.at_most(f"{name}: sum of bins against the total", scores["auto, summed"].error, 3,
                      "%")


if __name__ == "__main__":
    main(f"Bins and windows, 13 events on 4 counters at 1 ms, {len(SEEDS)} seeds", measure)
