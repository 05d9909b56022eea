# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs a program under the profiler, in the same surroundings each time."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Iterator, Sequence

from catalogue import Mode, Program
from figures import OCOUNT_OUTPUT
from harness import BUILD, OPCONTROL, TIMEOUT
from inputs import ENVIRONMENT

OCOUNT = str(BUILD / "bin" / "ocount")
SAME_ADDRESSES = ("setarch", "--addr-no-randomize")
ATTACH_SECONDS = 0.2


@contextmanager
def tracepoints_held(program: Program) -> Iterator[None]:
    """The last user of a tracepoint waits some 40 ms to close it. This one spares the runs that."""
    names = [name for name in program.events if name.startswith("trace.")] or ["page-faults"]
    with Popen([OCOUNT, "--events", ",".join(names), "cat"], stdin=PIPE, stdout=DEVNULL,
               env=ENVIRONMENT):
        yield


class Recorder:
    def __init__(self, program: Program, inputs: Path) -> None:
        self.program = program
        self.inputs = inputs

    def start(self, argv: Sequence[str], log: Path, stdin: int = DEVNULL) -> Popen[bytes]:
        with open(log, "a") as errors:
            return Popen([*SAME_ADDRESSES, *argv], cwd=self.inputs, stdin=stdin, stdout=DEVNULL,
                         stderr=errors,
                         env=ENVIRONMENT | {"OPROFILE_STATE_DIR": str(self.inputs / "state")})

    def finish(self, process: Popen[bytes], log: Path) -> None:
        try:
            process.communicate(timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            process.kill()
        if process.wait():
            sys.exit(f"{self.program.name} failed:\n{log.read_text()[-2000:]}")

    def attach(self, opcontrol: Sequence[str], directory: Path, log: Path) -> None:
        """The program waits for the end of its input, which comes once the session is there."""
        with self.start(["sh", "-c", f"read _; {self.program.command}"], log, PIPE) as target:
            profiler = self.start([*opcontrol, f"--pid={target.pid}"], log)
            while profiler.poll() is None and not any(directory.glob("samples/current/*")):
                time.sleep(0.01)
            time.sleep(ATTACH_SECONDS)
            self.finish(target, log)
        self.finish(profiler, log)

    def record(self, directory: Path, mode: Mode, settings: Sequence[str]) -> None:
        """The directory appears only once it is whole."""
        draft = directory.with_name("draft")
        for scratch in (draft, self.inputs / "out"):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
        log = draft / "stderr"
        command = self.program.command
        # A watchpoint's name is looked up in the command itself, so ours start without a shell.
        argv = command.split() if command.startswith("./") else ["sh", "-c", command]
        opcontrol = [OPCONTROL, f"--session-dir={draft}", *settings]

        if mode is Mode.PID:
            self.attach(opcontrol, draft, log)
        elif mode is Mode.OCOUNT:
            start = time.monotonic()
            self.finish(self.start([OCOUNT, "-b", "-f", str(draft / OCOUNT_OUTPUT), *settings,
                                    *argv], log), log)
            (draft / "seconds").write_text(str(time.monotonic() - start))
        else:
            scope = [mode.value] if mode is Mode.SYSTEM_WIDE else []
            self.finish(self.start([*opcontrol, *scope, "--", *argv], log), log)
        draft.rename(directory)

    def rotated(self, directory: Path) -> None:
        program = self.program
        option = "--events" if program.mode is Mode.OCOUNT else "--event"
        self.record(directory, program.mode,
                    [f"{option}={','.join(program.events)}", f"--counters={program.counters}",
                     *program.settings])

    def unrotated(self, directory: Path, count: int) -> None:
        program = self.program
        specs = ",".join(f"{name}:{count}" for name in program.events)
        if program.mode is Mode.OCOUNT:
            self.record(directory, program.mode, [f"--events={','.join(program.events)}"])
        else:
            self.record(directory, program.mode, [f"--event={specs}"])
