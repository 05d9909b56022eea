# SPDX-License-Identifier: GPL-2.0-or-later
"""A steady program with 64 threads for 10 s, on what opcontrol takes for 256 CPUs.

fake_cpus.c puts the events of 255 CPUs on CPU 1, so opening, inheriting and switching them cost
what they would on the large machine, but for its interrupts. The program keeps to CPU 0.
"""

import json
import os

from common import Bench, main
from harness import BUILD, OPCONTROL, OPREPORT, ROOT, percent_error

SETS = 8
EVENTS = ",".join(["syscalls:sys_enter_getsid"] + ["cpu-clock"] * (SETS - 1))


def measure(bench: Bench) -> None:
    if os.geteuid() or not {0, 1} <= os.sched_getaffinity(0):
        print("  skipped: it needs root, and CPUs 0 and 1")
        return
    bench.run("cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "fake_cpus.so",
              str(ROOT / "bench" / "programs" / "fake_cpus.c"))
    fake = ["taskset", "-c", "0", "env", f"LD_PRELOAD={bench.directory}/fake_cpus.so"]
    calls = int(bench.run(*fake, OPCONTROL, "--counters=1", f"--event={EVENTS}", "--", "env",
                          "-u", "LD_PRELOAD", str(BUILD / "bin" / "crowd"), "63", "10"))
    report = json.loads(bench.run(OPREPORT, "--format=json"))
    figure, cost = report["events"][0], report["cost"]

    bench.note("turns", cost["turns"], "")
    bench.at_most("error", percent_error(figure["estimate"], calls), 5, "%")
    bench.at_most("its half-width", 50 * (figure["high"] - figure["low"]) / calls, 5, "%")
    bench.at_most("sampling and switching", cost["sampling_percent"] + cost["switching_percent"],
                  cost["budget_percent"], "%")
    bench.note("the recorder's CPU time", cost["recorder_percent"], "%")


if __name__ == "__main__":
    main(f"256 faked CPUs and 64 threads, {SETS} sets", measure)
