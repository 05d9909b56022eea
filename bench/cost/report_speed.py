# SPDX-License-Identifier: GPL-2.0-or-later
"""report_speed.py [SAMPLES]: what reports and recordings cost, beside the real perf's.

Both profilers record the same program on the same clock. It spends its time evenly in 2,000
functions. Each has three callees, and the work is done ten calls below main(), at the end of one
of 196,830 paths, taken at random. With main() and its caller, a stack has 12 frames.
"""

import json
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from common import Bench, main
from harness import OPCONTROL, OPREPORT

SAMPLES = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
FUNCTIONS = 2000
RUNS = 5
FAST_HZ = 50_000  # gets the samples for the reports sooner
SIZE_HZ = 10_000

FUNCTION = """
unsigned long function_{0}(unsigned long path, int levels)
{{
    if (levels)
        return path % 3 == 0 ? function_{1}(path / 3, levels - 1) :
               path % 3 == 1 ? function_{2}(path / 3, levels - 1) :
                               function_{3}(path / 3, levels - 1);
    for (int i = 0; i < 1000; i++)
        path = path * 31 + (path >> 7) + {0};
    return path;
}}
"""
MAIN = """
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    unsigned long (*roots[])(unsigned long, int) = {
        function_0, function_1, function_2, function_3, function_4,
        function_5, function_6, function_7, function_8, function_9 };

    while (clock() < atof(argv[1]) * CLOCKS_PER_SEC)
        for (int i = 0; i < 1000; i++)
            roots[random() % 10](random(), 9);
}
"""


class Recordings(NamedTuple):
    ours: str
    perfs: str
    our_samples: int
    perfs_samples: int


def build_workload(bench: Bench) -> None:
    generator = random.Random(0)
    callees = [generator.sample(range(FUNCTIONS), FUNCTIONS) for _ in range(3)]
    source = [f"unsigned long function_{n}(unsigned long, int);\n" for n in range(FUNCTIONS)]
    source += [FUNCTION.format(*numbers) for numbers in zip(range(FUNCTIONS), *callees)]
    Path(bench.directory, "workload.c").write_text("".join(source) + MAIN)
    bench.run("cc", "-O0", "-mno-omit-leaf-frame-pointer", "workload.c", "-o", "workload")


def record(bench: Bench, stacks: bool, hz: int, samples: float, *perf_options: str) -> Recordings:
    """The two run side by side, each on its own copy of the program."""
    name, period = f"{hz}-{'stacks' if stacks else 'flat'}", 10**9 // hz
    workload = ["--", "./workload", str(samples / hz)]
    ours = [OPCONTROL, f"--session-dir={name}", f"--event=cpu-clock:{period}:0:0:1",
            f"--callgraph={16 if stacks else 0}", *workload]
    perfs = ["perf", "record", "-N", "--no-bpf-event", "-o", f"{name}.data", "-e", "cpu-clock:u",
             "-c", str(period), *(["-g"] if stacks else []), *perf_options, *workload]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda argv: bench.run(*argv), [ours, perfs]))
    summary = json.loads(bench.run(OPREPORT, f"--session-dir={name}", "--format=json"))
    return Recordings(name, f"{name}.data", summary["events"][0]["samples"],
                      bench.perf_samples(f"{name}.data"))


def compare_reports(bench: Bench, option: str, speedup: float, memory: float,
                    perf_runs: int) -> None:
    made = record(bench, option == "-c", FAST_HZ, SAMPLES)
    ours = bench.median_cost(RUNS, OPREPORT, f"--session-dir={made.ours}", option)
    perfs = bench.median_cost(perf_runs, "perf", "report", "--stdio", "-i", made.perfs)
    for name, cost, samples in [(f"opreport {option}", ours, made.our_samples),
                                ("perf report --stdio", perfs, made.perfs_samples)]:
        bench.note(name, cost.seconds, "s", f"{cost.megabytes:.1f} MB, {samples:,} samples")
    bench.at_least(f"opreport {option}: faster by, for each sample",
                   perfs.seconds / made.perfs_samples / (ours.seconds / made.our_samples),
                   speedup, "times")
    bench.at_most(f"opreport {option}: memory, of perf's", ours.megabytes / perfs.megabytes, memory)


def compare_sizes(bench: Bench, stacks: bool) -> None:
    """Whole files count: ours holds the names of functions too, and perf's does not."""
    made = record(bench, stacks, SIZE_HZ, SAMPLES / 5, "-z")
    runs = Path(bench.directory, made.ours).rglob("*.opmux")
    ours = sum(run.stat().st_size for run in runs) / made.our_samples
    perfs = Path(bench.directory, made.perfs).stat().st_size / made.perfs_samples
    kind = "with stacks" if stacks else "flat"
    bench.note(f"a sample at 10 kHz, {kind}: opcontrol", ours, "bytes")
    bench.note(f"a sample at 10 kHz, {kind}: perf record -z", perfs, "bytes")
    bench.at_most(f"a sample at 10 kHz, {kind}: of perf's", ours / perfs, 0.6)


def measure(bench: Bench) -> None:
    if not shutil.which("perf"):
        print("  skipped: perf is not installed")
        return
    build_workload(bench)
    compare_reports(bench, "-l", speedup=5, memory=0.5, perf_runs=RUNS)
    compare_reports(bench, "-c", speedup=8, memory=0.25, perf_runs=1)  # it takes half a minute
    compare_sizes(bench, stacks=False)
    compare_sizes(bench, stacks=True)


if __name__ == "__main__":
    main(f"Reports on {SAMPLES:,} samples in {FUNCTIONS:,} functions (median CPU time)", measure)
