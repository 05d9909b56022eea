# SPDX-License-Identifier: GPL-2.0-or-later
"""What a switch of 6 events takes from the CPU, in a guest that runs an instruction a nanosecond.

A program of fixed length runs alone, then while 12 events that count both modes take turns of 1 ms
on 6 counters. The time that it loses holds all of a switch: the timer's interrupt and, for the
driver, the wake-up, both context switches, the work on the counters and the slice record.
"""

import sys

from common import Bench, main
from harness import ROOT

VM = ROOT / "tests" / "vm"
TURN_NS = 1_000_000
EVENTS_PER_SET = 6
TARGET = 20_000


def run_guest(bench: Bench) -> dict[str, int]:
    output = bench.run(str(VM / "run"), "--icount", f"--copy={VM}/guest/common.sh",
                       f"--copy={VM}/guest/switch_cost.sh", "arm64", "6.1", "sh switch_cost.sh")
    return {label: int(number) for label, number in map(str.split, output.splitlines())}


def whole_switch(figures: dict[str, int], who: str) -> int:
    turn_ns = figures[f"{who}.traced"] / max(figures[f"{who}.calls"], 1)
    if abs(turn_ns / TURN_NS - 1) > 0.05:
        sys.exit(f"the {who} switched every {turn_ns:.0f} ns, not every {TURN_NS}")
    return round((figures[who] - figures["alone"]) / (figures[who] / TURN_NS))


def one_call(figures: dict[str, int], label: str) -> int:
    traced, tracer = (figures[f"{name}.inside"] / figures[f"{name}.calls"]
                      for name in (label, "tracer"))
    return round(traced - tracer)


def measure(bench: Bench) -> None:
    figures = run_guest(bench)
    driver, kernel = whole_switch(figures, "driver"), whole_switch(figures, "kernel")

    bench.at_most("the driver's switch", driver, TARGET, "instr.")
    bench.note("  in its work function", one_call(figures, "driver"), "instr.")
    for call in "enable", "disable":
        bench.note(f"    in {EVENTS_PER_SET} calls of perf_event_{call}",
                   EVENTS_PER_SET * one_call(figures, call), "instr.")
    bench.note("the kernel's own rotation", kernel, "instr.")
    bench.note("  in its timer function", one_call(figures, "kernel"), "instr.")
    bench.note("driver over kernel", driver / kernel, "times")


if __name__ == "__main__":
    main("A switch of 6 events, under emulation (QEMU, arm64, Linux 6.1)", measure)
