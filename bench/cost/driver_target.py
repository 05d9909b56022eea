# SPDX-License-Identifier: GPL-2.0-or-later
"""The driver counts 18 events of one command beside a busy neighbour, at default settings.

The guest runs an instruction a nanosecond and is never idle, so a share of its time is a share of
its instructions. The switches are timed by the driver; switch_cost.py times one from outside.
"""

import json

from common import Bench, main
from harness import ROOT

EVENTS = 18
MILLIONS = 10_000
JOB = f"""
instructions 1000000 &
opcontrol --event={",".join(["inst_retired::0:0:1"] * EVENTS)} -- instructions {MILLIONS} 2>log &&
    opreport --format=json 2>log || ! cat log >&2
status=$?; kill $!; exit $status
"""


def measure(bench: Bench) -> None:
    report = json.loads(bench.run(str(ROOT / "tests" / "vm" / "run"), "--icount", "--timeout=900",
                                  "arm64", "6.1", JOB))
    errors = [abs(event["estimate"] / (MILLIONS * 1e6) - 1) for event in report["events"]]
    cost = report["cost"]

    bench.at_least("events that the driver counted", len(errors) * (report["engine"] == "driver"),
                   EVENTS)
    bench.at_most("largest error of a total", 100 * max(errors), 1.5, "%")
    bench.at_most("switching, of all instructions",
                  100 * cost["switching_ns"] / report["elapsed_ns"], 1, "%")
    bench.note("  turns", cost["turns"], "", f"in {report['elapsed_ns'] / 1e9:.1f} s")
    bench.note("  one switch", cost["switching_ns"] // cost["turns"], "instr.")


if __name__ == "__main__":
    main("The driver follows one command, under emulation (QEMU, arm64, Linux 6.1)", measure)
