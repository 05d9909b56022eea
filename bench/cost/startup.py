# SPDX-License-Identifier: GPL-2.0-or-later
"""The wall time of profiling a command that does nothing, each profiler with its defaults."""

import shutil
import statistics
import time

from common import Bench, main
from harness import OPCONTROL

RUNS = 7


def median_milliseconds(bench: Bench, *argv: str) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        bench.run(*argv)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(bench: Bench) -> None:
    ours = median_milliseconds(bench, OPCONTROL, "--", "true")
    bench.note("opcontrol -- true", ours, "ms")
    if not shutil.which("perf"):
        print("  comparison skipped: perf is not installed")
        return
    # -N only keeps perf from filling its cache in the user's home.
    perf = median_milliseconds(bench, "perf", "record", "-N", "-o", "perf.data", "--", "true")
    bench.note("perf record -- true", perf, "ms")
    bench.at_most("opcontrol's time, of perf's", 100 * ours / perf, 25, "%")


if __name__ == "__main__":
    main(f"Profiling true (median of {RUNS} runs)", measure)
