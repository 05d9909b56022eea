# SPDX-License-Identifier: GPL-2.0-or-later
"""False and missed findings of opreport --diff on replayed traces. PAIRS sets their number."""

import os

from common import Bench, main
from replays import REAL, Trace, compare_replays

PAIRS = int(os.environ.get("PAIRS", "100"))


def measure(bench: Bench) -> None:
    for name in REAL:
        trials = compare_replays(Trace(name), PAIRS)
        bench.at_most(f"{name}: unchanged, with any finding",
                      100 * sum(bool(trial.false) for trial in trials) / PAIRS, 5, "%")
        bench.at_least(f"{name}: doublings found, in {len({t.planted for t in trials})} places",
                       100 * sum(trial.found for trial in trials) / PAIRS, 90, "%")
        bench.note(f"{name}: intervals that hold the doubling",
                   100 * sum(trial.held for trial in trials) / PAIRS, "%")


if __name__ == "__main__":
    main(f"opreport --diff, 13 events on 4 counters at 1 ms, {PAIRS} pairs", measure)
