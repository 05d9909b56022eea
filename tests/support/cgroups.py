# SPDX-License-Identifier: GPL-2.0-or-later
"""Cgroups of a test's own, which go away with whatever still runs in them."""

import os
import signal
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator

from harness import TIMEOUT


def find_mount() -> Path | None:
    lines = [line.split() for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    return next((Path(line[4]) for line in lines if "cgroup2" in line and line[3] == "/"), None)


MOUNT = find_mount()
MAY_MAKE_CGROUPS = MOUNT is not None and os.access(MOUNT / "cgroup.procs", os.W_OK)


class Cgroup:
    def __init__(self, path: str) -> None:
        self.path = path
        self.directory = Path(f"{MOUNT}{path}")

    def child(self, name: str) -> "Cgroup":
        child = Cgroup(f"{self.path}/{name}")
        child.directory.mkdir()
        return child

    def running(self, *argv: object) -> list[str]:
        """A command that moves here, and then becomes ARGV."""
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(self.directory),
                *map(str, argv)]

    @contextmanager
    def busy_with(self, *argv: object) -> Iterator[None]:
        """Runs ARGV here, over and over."""
        loop = self.running("sh", "-c", 'while "$@"; do :; done', "sh", *argv)
        with subprocess.Popen(loop, stdout=subprocess.PIPE, start_new_session=True) as process:
            try:
                assert process.stdout and process.stdout.readline()
                yield
            finally:
                os.killpg(process.pid, signal.SIGKILL)

    def remove(self) -> None:
        for below in self.directory.iterdir():
            if below.is_dir():
                Cgroup(f"{self.path}/{below.name}").remove()
        deadline = time.monotonic() + TIMEOUT
        while "populated 1" in (self.directory / "cgroup.events").read_text():
            assert time.monotonic() < deadline
            for pid in (self.directory / "cgroup.procs").read_text().split():
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            time.sleep(0.01)
        self.directory.rmdir()


@contextmanager
def scratch_cgroup() -> Iterator[Cgroup]:
    top = Cgroup("").child(f"opmux-test-{uuid.uuid4().hex}")
    try:
        yield top
    finally:
        top.remove()
