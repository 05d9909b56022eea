# SPDX-License-Identifier: GPL-2.0-or-later
"""What a mark costs, beside an LTTng-UST tracepoint, and whether a million a second are kept."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from typing import Callable, Iterator

from common import Bench, main
from harness import BUILD, OPCONTROL, OPREPORT, ROOT

MARKS = str(BUILD / "bin" / "marks")
KINDS = {"events": "an event", "phases": "a begin or an end"}
NOBODY = 65534


def median(times: str) -> float:
    return statistics.median(map(float, times.split()))


def has_lttng() -> bool:
    return bool(shutil.which("lttng-sessiond")) and not subprocess.run(
        ["pkg-config", "--atleast-version=2.13", "lttng-ust"]).returncode


@contextmanager
def lttng_daemon(bench: Bench, home: str) -> Iterator[Callable[..., str]]:
    """Yields a way to run the daemon's clients. Root's daemon would be the whole machine's."""
    prefix = ["env", f"LTTNG_HOME={home}", "LC_ALL=C"]
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        prefix += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    with subprocess.Popen([*prefix, "lttng-sessiond", "--no-kernel", "--quiet"]) as daemon:
        try:
            while subprocess.run([*prefix, "lttng", "-n", "list"], capture_output=True).returncode:
                if daemon.poll() is not None:
                    sys.exit("lttng-sessiond did not start")
                time.sleep(0.1)
            yield lambda *argv: bench.run(*prefix, *argv)
        finally:
            daemon.terminate()


def tracepoint_costs(bench: Bench) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home, lttng_daemon(bench, home) as run:
        program = f"{home}/tracepoints"
        bench.run("cc", "-O2", f"-I{ROOT}", f"{ROOT}/bench/lttng/tracepoints.c", "-o", program,
                  *bench.run("pkg-config", "--cflags", "--libs", "lttng-ust").split())
        os.chmod(program, 0o755)
        for command in ("create bench", "enable-channel -u --subbuf-size=1M --num-subbuf=4 ring",
                        "enable-event -u -c ring bench:*", "start"):
            run("lttng", "-n", *command.split())
        costs = {kind: median(run(program, kind)) for kind in KINDS}
        run("lttng", "-n", "stop")
        if re.findall(r"Discarded events: *(\d+)", run("lttng", "-n", "list", "bench")) != ["0"]:
            sys.exit("LTTng dropped events, so its times mean nothing; try on a quieter machine")
        return costs


def measure_costs(bench: Bench) -> None:
    peer = tracepoint_costs(bench) if has_lttng() else None
    for kind, label in KINDS.items():
        idle = median(bench.run("env", "OPMARK_SOCKET=", MARKS, kind))
        bench.at_most(f"{label}, while nobody records", idle, 1, "ns")
        cost = median(bench.run(OPCONTROL, "--", MARKS, kind))
        if cost < 2 * idle:
            sys.exit("opcontrol did not record the marks")
        bench.note(f"{label}, recorded", cost, "ns")
        if peer:
            bench.note("an LTTng-UST tracepoint with the same payload", peer[kind], "ns")
            bench.at_most("the mark's time, of the tracepoint's", 100 * cost / peer[kind], 25, "%")
    if not peer:
        print("  comparison skipped: it needs LTTng 2.13 (Debian: lttng-tools liblttng-ust-dev)")


def measure_rate(bench: Bench) -> None:
    sent, seconds = map(float, bench.run(OPCONTROL, "--", MARKS, "steady").split())
    report = json.loads(bench.run(OPREPORT, "--phases", "--format=json"))
    found = sum(phase["count"] for phase in report["phases"])
    bench.note(f"marks a second, for {seconds:.1f} s", round(2 * sent / seconds), "")
    bench.at_most("marks reported lost", report["lost_marks"], 0)
    bench.at_most("phases missing from the report, or extra", abs(int(sent) - found), 0)


def measure(bench: Bench) -> None:
    os.environ.pop("OPMARK_ADAPTER", None)
    measure_costs(bench)
    measure_rate(bench)


if __name__ == "__main__":
    main("Marks through the memory adapter (median of 100 batches of 20,000)", measure)
