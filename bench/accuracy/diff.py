# SPDX-License-Identifier: GPL-2.0-or-later
"""False and missed findings of opreport --diff on replayed traces. PAIRS sets their number."""

import os
from typing import Iterable

from common import Bench, main
from replays import REAL, Trace, compare_replays

PAIRS = int(os.environ.get("PAIRS", "100"))
PLANTED = "planted"


def percent(outcomes: Iterable[object]) -> float:
    return 100 * sum(map(bool, outcomes)) / PAIRS


def measure(bench: Bench) -> None:
    for name in REAL:
        trace = Trace(name)
        own = compare_replays(trace, trace.tenths(), PAIRS)
        trace.plant(PLANTED)
        places = [place for place in trace.tenths() if place[0] == PLANTED]
        planted = compare_replays(trace, places, PAIRS)
        bench.at_most(f"{name}: unchanged pairs with any finding",
                      percent(trial.false for trial in own), 5, "%")
        bench.at_least("  doublings found in a planted tenth",
                       percent(trial.found for trial in planted), 90, "%")
        bench.note("  doublings found in its own tenths", percent(trial.found for trial in own),
                   "%", f"intervals held {percent(trial.held for trial in own):.0f}%")


if __name__ == "__main__":
    main(f"opreport --diff, 13 events on 4 counters at 1 ms, {PAIRS} pairs", measure)
