# SPDX-License-Identifier: GPL-2.0-or-later
"""Steers a daemon, and measures its sessions in units of a workload with known page faults."""

import os
import select
import shutil
import signal

from harness import TIMEOUT, program

EVENT = "--event=page-faults:10:0:0:1"
FAULTS = 8000


class Daemon:
    def __init__(self, sh):
        self.sh = sh
        # Longer than a socket address can hold.
        self.dir = sh.directory / ("long" * 30)
        self.state = sh.directory / "state"
        # A name of its own tells the workload from whatever else the machine runs.
        self.workload = shutil.copy(program("faults"), sh.directory / "workload")

    def __call__(self, *argv, **options):
        return self.sh.run("opcontrol", *argv, **options).stdout

    def start(self, *settings, action="--start"):
        return self(action, EVENT, f"--session-dir={self.dir}", *settings)

    def work(self, units):
        self.sh.run(self.workload, units * FAULTS)

    def units(self, session="current"):
        """How many units of work the session holds."""
        report = self.sh.report("-l", f"--session-dir={self.dir}", f"session:{session}")
        faults = sum(row["events"][0]["estimate"] for row in report["symbols"]
                     if row["image"] == str(self.workload) and row["symbol"].startswith("fault_"))
        return round(faults / FAULTS)

    def pid(self):
        return int((self.dir / "lock").read_text())

    def end_by(self, number):
        process = os.pidfd_open(self.pid())
        signal.pidfd_send_signal(process, number)
        assert select.select([process], [], [], TIMEOUT)[0]
        os.close(process)
