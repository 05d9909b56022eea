# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the built programs as a user would, in a directory of the test's own."""

import json
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any, Iterable

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("OPMUX_BUILD", "build")
SANITIZED = "OPMUX_SANITIZED" in os.environ
# What is under test. Workloads always come from BUILD: a sanitizer would change their counts.
PRODUCT = BUILD / "sanitized" if SANITIZED else BUILD
OPCONTROL = str(BUILD / "bin" / "opcontrol")
OPREPORT = str(BUILD / "bin" / "opreport")
TIMEOUT = 120

Result = subprocess.CompletedProcess[str]


def program(name: str) -> str:
    """The path of a workload built from tests/programs/NAME.c."""
    return str(BUILD / "tests" / "programs" / name)


def percent_error(estimate: float, truth: float) -> float:
    return 100 * abs(estimate - truth) / truth


class Shell:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.env = dict(
            os.environ,
            PATH=f"{PRODUCT / 'bin'}:{BUILD / 'bin'}:{os.environ['PATH']}",
            OPROFILE_STATE_DIR=str(directory / "state"),
            OPROFILE_NO_DRIVER="1",
            DEBUGINFOD_URLS="",
            OPMARK_SOCKET=f"@opmark-test-{uuid.uuid4()}",
        )

    def run(self, *argv: object, status: int | None = 0, **options: Any) -> Result:
        """Runs a command and checks its exit status, unless that is None."""
        result = subprocess.run(
            [str(word) for word in argv], cwd=self.directory, env=self.env, timeout=TIMEOUT,
            capture_output=True, encoding="utf-8", **options)
        assert status is None or result.returncode == status, result.stderr
        return result

    def refused(self, *argv: object, **options: Any) -> str:
        """Expects a failure with one line on standard error, and returns the line."""
        result = self.run(*argv, status=None, **options)
        assert result.returncode > 0
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    def peak_kilobytes(self, *argv: object) -> int:
        """A child of ours would start from our own peak, so a small program measures it."""
        return int(self.run("/usr/bin/time", "-f", "%M", *argv).stderr.splitlines()[-1])

    def record(self, settings: Iterable[object], *command: object) -> Result:
        return self.run("opcontrol", *settings, "--", *command)

    def report(self, *argv: object) -> Any:
        return json.loads(self.run("opreport", "--format=json", *argv).stdout)
