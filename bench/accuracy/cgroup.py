# SPDX-License-Identifier: GPL-2.0-or-later
"""One cgroup's page faults, while a neighbour causes as many as it can.

page-faults is also a pace, by which the other counts are scaled, so a tracepoint of faults takes
turns with it where the processor has one.
"""

import json
import os
from pathlib import Path

from cgroups import MAY_MAKE_CGROUPS, Cgroup, scratch_cgroup
from common import Bench, main
from harness import OPCONTROL, OPREPORT, percent_error, program

FAULTS = 1_200_000
RUNS = 5
TRACEPOINT = "exceptions:page_fault_user"
HAS_TRACEPOINT = Path("/sys/kernel/tracing/events", *TRACEPOINT.split(":")).exists()
EVENTS = ["page-faults", TRACEPOINT if HAS_TRACEPOINT else "minor-faults"] * 4


def record(bench: Bench, cgroup: Cgroup, *settings: str) -> list[dict[str, float]]:
    bench.run(OPCONTROL, f"--cgroup={cgroup.path}", *settings, "--",
              *cgroup.running(program("faults"), FAULTS, "forks"))
    return list(json.loads(bench.run(OPREPORT, "--format=json"))["events"])


def measure(bench: Bench) -> None:
    if os.geteuid() or not MAY_MAKE_CGROUPS:
        print("  skipped: it needs root and cgroup v2")
        return
    with scratch_cgroup() as top, top.child("neighbour").busy_with(program("faults"), 4 * 10**9):
        chosen = top.child("chosen")
        # Starting the processes adds a few hundred faults to those that the program knows of.
        whole = record(bench, chosen, "--event=page-faults")[0]["estimate"]
        events = [event for _ in range(RUNS)
                  for event in record(bench, chosen, "--counters=2", "--event=" + ",".join(EVENTS))]
    held = sum(event["low"] <= whole <= event["high"] for event in events)

    bench.at_most("not rotated: error of the total", percent_error(whole, FAULTS), 0.5, "%")
    bench.at_most("rotated: worst error of a total",
                  max(percent_error(event["estimate"], FAULTS) for event in events), 5, "%")
    bench.at_least("rotated: intervals that hold", 100 * held / len(events), 90, "%")


if __name__ == "__main__":
    main(f"A cgroup beside a busy neighbour: 8 events on 2 counters, {RUNS} runs", measure)
