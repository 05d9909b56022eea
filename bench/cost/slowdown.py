# SPDX-License-Identifier: GPL-2.0-or-later
"""How much each profiler slows a busy program. Usage: slowdown.py [ROUNDS]

The program reads the clock in a loop and adds up the gaps of 0.5 to 100 us, which is far steadier
than timing it. Each round runs it alone, under perf and under opmux, in a random order. perf
samples one cpu-clock. opmux rotates eight over one counter, so that both take as many samples.
A bare rotation from another CPU shows what this machine charges for the switches alone.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from statistics import median
from typing import NamedTuple

from common import Bench, bare_rotation, main
from harness import BUILD, OPCONTROL, OPREPORT

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 21
WORKLOAD = [str(BUILD / "bin" / "holes"), "500"]
RATES_HZ = (1000, 4000, 10_000)
SETS = 8
ALLOWANCE = 1.5


class Run(NamedTuple):
    holes: float  # this and the next in percent of the time that the loop ran
    away: float
    rate_hz: float


def output_under_bare_rotation(period: int) -> str:
    cpus = sorted(os.sched_getaffinity(0))
    with subprocess.Popen(["taskset", "-c", str(cpus[0]), *WORKLOAD], text=True,
                          stdout=subprocess.PIPE) as loop:
        with bare_rotation(cpus[-1], 1, period, "pid", loop.pid):
            return loop.communicate()[0]


def output_under(bench: Bench, profiler: str, period: int) -> str:
    if profiler == "bare":
        return output_under_bare_rotation(period)
    prefix: dict[str, list[str]] = {
        "alone": [],
        "perf": ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-o", "perf.data",
                 "-e", "cpu-clock", "-c", str(period), "--"],
        "opmux": [OPCONTROL, "--counters=1", "--mux-interval=1",
                  "--event=" + ",".join([f"cpu-clock:{period}"] * SETS), "--"],
    }
    return bench.run(*prefix[profiler], *WORKLOAD)


def run_under(bench: Bench, profiler: str, period: int) -> Run:
    loop = json.loads(output_under(bench, profiler, period))
    return Run(100 * loop["holes"] / loop["ran"], 100 * loop["away"] / loop["ran"],
               1e9 * count_samples(bench, profiler) / (loop["ran"] + loop["holes"]))


def count_samples(bench: Bench, profiler: str) -> int:
    if profiler == "perf":
        return bench.perf_samples("perf.data")
    if profiler == "opmux":
        events = json.loads(bench.run(OPREPORT, "--format=json"))["events"]
        return sum(event["samples"] for event in events)
    return 0


def compare(bench: Bench, rate_hz: int) -> None:
    runs: dict[str, list[Run]] = {"alone": [], "perf": [], "opmux": [], "bare": []}
    for _ in range(ROUNDS):
        for profiler in random.sample(list(runs), len(runs)):
            runs[profiler].append(run_under(bench, profiler, 10**9 // rate_hz))

    def beyond(profiler: str, base: str, part: str = "holes") -> float:
        return float(median(getattr(one, part) - getattr(other, part)
                            for one, other in zip(runs[profiler], runs[base])))

    label = f"{rate_hz // 1000} kHz"
    for profiler in ("perf", "opmux"):
        bench.note(f"{label}: {profiler}", beyond(profiler, "alone"), "%",
                   f"{median(run.rate_hz for run in runs[profiler]):.0f} samples a second")
    bench.at_most(f"{label}: opmux beyond perf", beyond("opmux", "perf"), ALLOWANCE, "points")
    bench.note(f"{label}: the same in gaps over 100 us", beyond("opmux", "perf", "away"), "points",
               "noise, unless the machine is quiet")
    bench.note(f"{label}: a bare rotation beyond perf", beyond("bare", "perf"), "points")


def measure(bench: Bench) -> None:
    if not shutil.which("perf"):
        print("  skipped: perf is not installed")
        return
    for rate_hz in RATES_HZ:
        compare(bench, rate_hz)


if __name__ == "__main__":
    main(f"Slowdown of a busy loop, {SETS} sets at 1 ms (median of {ROUNDS} rounds)", measure)
