# SPDX-License-Identifier: GPL-2.0-or-later
"""opmux beside the real perf, in the emulated arm64 guest whose counts are exact."""

import json
import re
from statistics import mean

from common import Bench, main
from harness import ROOT, percent_error

RUN = ROOT / "tests" / "vm" / "run"
WORKLOAD = "instructions 400 phases"
SHARES = {"run_50": 0.5, "run_30": 0.3, "run_20": 0.2}
# There a cycle is an instruction, and unlike instructions, cycles are sampled on time.
EVENTS = 21
PERIOD = 200_003
PERFS = ",".join(f"cycles/name=e{number}/u" for number in range(EVENTS))
OURS = ",".join([f"cycles:{PERIOD}:0:0:1"] * EVENTS)
SCRIPT = f"""
perf stat -x, -e cycles:u {WORKLOAD} 2>&1; echo @@
perf stat -x, -e {PERFS} {WORKLOAD} 2>&1; echo @@
perf record -o perf.data -q -N -B --no-bpf-event -c {PERIOD} -e {PERFS} {WORKLOAD}
perf report -i perf.data --stdio --fields period,sym 2>/dev/null; echo @@
opcontrol --event={OURS} -- {WORKLOAD} 2>/dev/null
opreport -l --format=json 2>/dev/null
"""


def counts(perf_stat: str) -> list[int]:
    return [int(line.split(",")[0]) for line in perf_stat.split()]


def measure(bench: Bench) -> None:
    alone, stat, report, ours = bench.run(str(RUN), "--icount", "--timeout", "900", "arm64", "6.1",
                                          SCRIPT).split("@@")
    truth, = counts(alone)
    profile = json.loads(ours)
    sampled = re.findall(r"Event count \(approx.\): (\d+)", report)
    perfs = re.findall(r"^\s*(\d+)\s+\[\.\] (run_\d+)", report, re.MULTILINE)
    functions = [(figure, SHARES[row["symbol"]] * truth) for row in profile["symbols"]
                 if row["symbol"] in SHARES for figure in row["events"]]

    bench.note("totals: perf stat", mean(percent_error(n, truth) for n in counts(stat)), "%")
    bench.note("totals: perf report", mean(percent_error(int(n), truth) for n in sampled), "%")
    bench.note("totals: opmux",
               mean(percent_error(event["estimate"], truth) for event in profile["events"]), "%")
    bench.note("functions: perf report",
               mean(percent_error(int(n), SHARES[name] * truth) for n, name in perfs), "%")
    bench.note("functions: opmux",
               mean(percent_error(figure["estimate"], part) for figure, part in functions), "%")
    figures = [*functions, *((event, truth) for event in profile["events"])]
    bench.note("opmux's intervals that hold the truth",
               100 * mean(float(one["low"] <= part <= one["high"]) for one, part in figures), "%")


if __name__ == "__main__":
    main(f"Mean error of {EVENTS} events on 7 counters, on a program with sharp phases", measure)
