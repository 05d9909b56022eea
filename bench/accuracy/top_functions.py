# SPDX-License-Identifier: GPL-2.0-or-later
"""opmux and the real perf sample the same run of Node.js, whose interpreter has symbols."""

import json
import math
import re
import shutil

from common import OPCONTROL, OPREPORT, Bench, main

WORK = """
const rows = Array.from({length: 2000}, (_, i) => ({id: i, name: 'row' + i, x: i / 7}));
for (let i = 0; i < 500; i++) JSON.parse(JSON.stringify(rows)).sort((a, b) => b.x - a.x);
"""
PERIOD = 1_000_003


def measure(bench: Bench) -> None:
    if not shutil.which("perf") or not shutil.which("node"):
        print("  skipped: needs perf and node")
        return
    bench.run(OPCONTROL, f"--event=cpu-clock:{PERIOD}:0:0:1", "--", "perf", "record", "-qN",
              "-B", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u", "-c", str(PERIOD),
              "--", "node", "--jitless", "-e", WORK)
    report = bench.run("perf", "report", "-i", "perf.data", "--stdio", "--no-demangle",
                       "--fields", "sample,sym")
    perfs = re.findall(r"^\s*(\d+)\s+\[\.\] (?!0x)(\S+)", report, re.MULTILINE)
    rows = json.loads(bench.run(OPREPORT, "--format=json", "-l", "--demangle=none"))["symbols"]
    ours = {row["symbol"]: row["events"][0]["samples"] for row in rows}
    top = sorted(((int(n), ours.get(name, 0)) for n, name in perfs), reverse=True)[:10]

    bench.note("samples in perf's top ten: perf", sum(a for a, _ in top), "")
    bench.note("samples in perf's top ten: opmux", sum(b for _, b in top), "")
    bench.at_most("largest difference, in standard errors",
                  max(abs(a - b) / math.sqrt(a + b) for a, b in top), 4)


if __name__ == "__main__":
    main("The top ten functions beside perf report's", measure)
