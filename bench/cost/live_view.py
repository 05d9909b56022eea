# SPDX-License-Identifier: GPL-2.0-or-later
"""How soon optop shows a hot function, and what showing costs. Usage: live_view.py [SECONDS]

It runs on a pseudo-terminal with its defaults, once with its own recording of the system and once
beside the daemon. The recording is another process, so optop's own CPU time is what it adds.
"""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

from common import Bench, main
from harness import BUILD, OPCONTROL, program

SECONDS = int(sys.argv[1]) if len(sys.argv) > 1 else 30
WARM_UP = 2.5
PATIENCE = 10


def read_for(terminal: int, seconds: float, until: bytes | None = None) -> float:
    """Returns how long it took."""
    start, seen = time.monotonic(), b""
    while (left := start + seconds - time.monotonic()) > 0:
        if until and re.search(until, seen):
            break
        if select.select([terminal], [], [], left)[0]:
            seen += os.read(terminal, 65536)
    return time.monotonic() - start


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def watch(bench: Bench, label: str) -> None:
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (50, 160))
    with subprocess.Popen([BUILD / "bin/optop"], stdin=slave, stdout=slave,
                          env=dict(os.environ, TERM="xterm")) as top:
        read_for(master, WARM_UP)
        with subprocess.Popen([program("named_code"), "spin", str(10**9)]) as hot:
            delay = read_for(master, PATIENCE, until=rb"named_code.{,20}hot")
            before = cpu_seconds(top.pid)
            read_for(master, SECONDS)
            percent = 100 * (cpu_seconds(top.pid) - before) / SECONDS
            hot.kill()
        top.terminate()
        read_for(master, 0.1)
    bench.at_most(f"{label}: a hot function shows after", delay, 2, "s")
    bench.at_most(f"{label}: CPU time beyond the recording", percent, 2, "%")


def measure(bench: Bench) -> None:
    if os.geteuid():
        print("  skipped: recording the system needs root")
        return
    os.environ["OPROFILE_STATE_DIR"] = f"{bench.directory}/state"
    where = f"--session-dir={bench.directory}/session"
    try:
        bench.run(OPCONTROL, where, "--preset=overview", "--marks=none", "--start")
        watch(bench, "the daemon's data")
    finally:
        bench.run(OPCONTROL, where, "--shutdown")
    watch(bench, "its own recording")


if __name__ == "__main__":
    main(f"optop, over {SECONDS} s beside a busy program", measure)
