# SPDX-License-Identifier: GPL-2.0-or-later
"""day.py [MINUTES]: reports on one minute of a day that the daemon kept. It needs 10 GB of disk.

A made-up machine has 16 busy CPUs, and 32 events in 8 sets that take turns of 10 ms. Each CPU takes
1,000 samples a second, somewhat more than the daemon's default budget buys, in 2,000 functions and
200 processes. One minute of it is played to the collector, and then copied with a later start for
each minute of the day. The files are in the page cache, as far as they fit.
"""

import json
import os
import random
import sys
import time
from pathlib import Path

from common import Bench, main
from harness import BUILD, OPREPORT
from segments import repeat_run

MINUTES = int(sys.argv[1]) if sys.argv[1:] else 24 * 60
MINUTE_NS = 60 * 10**9
CPUS = 16
SAMPLES = 60 * 1000 * CPUS  # in a minute
WINDOWS = 10


def time_reports(bench: Bench, label: str, option: str, windows: list[str]) -> None:
    elapsed, cpu = [], []
    for window in windows:
        start = time.monotonic()
        cpu.append(bench.cost(OPREPORT, "--session-dir=day", option, window).seconds)
        elapsed.append(time.monotonic() - start)
    bench.at_most(f"opreport {option}, {label}", max(elapsed), 1, "s")
    bench.note("  in CPU time", max(cpu), "s")


def measure(bench: Bench) -> None:
    machine = [SAMPLES, 2000, 200, CPUS, 0, 1, 32, 8, 10]
    bench.run(str(BUILD / "bin" / "synthesize"), "day", *map(str, machine))
    end = time.time_ns()
    runs = repeat_run(Path(bench.directory, "day/samples/current"),
                      end - MINUTES * MINUTE_NS, MINUTE_NS, range(MINUTES))
    os.sync()
    size = sum(run.stat().st_size for run in runs)
    bench.note("size", size / 1e9, "GB", f"{size / SAMPLES / MINUTES:.1f} bytes a sample")

    starts = random.Random(0).sample(range(60 * (MINUTES - 1)), WINDOWS)
    windows = [f"time:{start}-{start + 60}" for start in starts]
    report = json.loads(bench.run(OPREPORT, "--session-dir=day", "--format=json", windows[0]))
    found = sum(event["samples"] for event in report["events"])
    bench.at_most("a minute's samples: error", 100 * abs(found / SAMPLES - 1), 0.1, "%")
    for option in ["--summary", "-l", "--timeline"]:
        time_reports(bench, f"the slowest of {WINDOWS} minutes", option, windows)
    latest = f"time:now-{(time.time_ns() - end) / 1e9 + 5:.3f}s"
    time_reports(bench, "the last 5 s by time:now-", "-l", [latest])


if __name__ == "__main__":
    main(f"A rolling session of {MINUTES:,} minutes", measure)
