# SPDX-License-Identifier: GPL-2.0-or-later
"""Counts per phase against a program whose phases cause known page faults in one function."""

import json

from common import Bench, main
from harness import OPREPORT, percent_error

SETTINGS = ["--counters=2"] + ["--event=page-faults:11:0:0:1,minor-faults:11:0:0:1"] * 4
PHASE_SECONDS = 3.2


def measure(bench: Bench) -> None:
    for microseconds in (100_000, 200):
        rounds = round(PHASE_SECONDS * 1e6 / microseconds)
        truth, _ = bench.profile(SETTINGS, "phased", str(rounds), str(microseconds))
        phases = json.loads(bench.run(OPREPORT, "--phases", "--format=json"))["phases"]
        found = {phase["name"]: phase for phase in phases}
        figures = [(figure, truth[name]) for name in truth for figure in found[name]["events"]]
        label = f"{microseconds / 1000:g} ms"

        bench.note(f"{label}: mean length of a phase",
                   sum(phase["total_ns"] for phase in phases) / len(phases) / rounds / 1e6, "ms")
        bench.at_least(f"{label}: fewest samples of an event in a phase",
                       min(figure["samples"] for figure, _ in figures), 5000)
        bench.at_most(f"{label}: worst error",
                      max(percent_error(figure["estimate"], true) for figure, true in figures),
                      5, "%")
        bench.note(f"{label}: intervals that hold the truth",
                   sum(figure["low"] <= true <= figure["high"] for figure, true in figures), "",
                   f"of {len(figures)}")


if __name__ == "__main__":
    main("Phases that share one function, with 8 page-fault events on 2 counters", measure)
