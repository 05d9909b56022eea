# SPDX-License-Identifier: GPL-2.0-or-later
"""opmux and the real perf sample the same run of Node.js, whose interpreter has symbols."""

import json
import math
import re
from typing import Callable

from harness import OPCONTROL, OPREPORT

WORK = """
const rows = Array.from({length: 2000}, (_, i) => ({id: i, name: 'row' + i, x: i / 7}));
for (let i = 0; i < 500; i++) JSON.parse(JSON.stringify(rows)).sort((a, b) => b.x - a.x);
"""
PERIOD = 1_000_003
STANDARD_ERRORS = 4  # by which the two may differ


def sample_top_ten(run: Callable[..., str]) -> list[tuple[int, int]]:
    """perf's samples and ours in perf's top functions. `run` returns a command's output."""
    run(OPCONTROL, f"--event=cpu-clock:{PERIOD}:0:0:1", "--", "perf", "record", "-qN",
        "-B", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u", "-c", str(PERIOD),
        "--", "node", "--jitless", "-e", WORK)
    report = run("perf", "report", "-i", "perf.data", "--stdio", "--no-demangle",
                 "--fields", "sample,sym")
    perfs = re.findall(r"^\s*(\d+)\s+\[\.\] (?!0x)(\S+)", report, re.MULTILINE)
    rows = json.loads(run(OPREPORT, "--format=json", "-l", "--demangle=none"))["symbols"]
    ours = {row["symbol"]: row["events"][0]["samples"] for row in rows}
    return sorted(((int(n), ours.get(name, 0)) for n, name in perfs), reverse=True)[:10]


def largest_difference(top: list[tuple[int, int]]) -> float:
    """In standard errors."""
    return max(abs(a - b) / math.sqrt(a + b) for a, b in top)
