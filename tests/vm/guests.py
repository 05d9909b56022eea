# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs a script of guest/ once on each target, and hands its labelled results to the tests.

OPMUX_GUESTS names the targets, as ARCH:KERNEL with spaces between.
"""

import json
import os
import re
import subprocess
from dataclasses import dataclass

import pytest

from harness import ROOT

VM = ROOT / "tests" / "vm"
TARGETS = os.environ.get("OPMUX_GUESTS", "x86_64:7.3 arm64:6.1").split()
TIMEOUT = 1200


@dataclass
class Event:
    counted: int
    running: int
    total: int

    @property
    def share(self):
        return self.running / self.total

    @property
    def estimate(self):
        return self.counted / self.share


class Results:
    """What the script's "show LABEL COMMAND" lines printed."""

    def __init__(self, target, output, directory):
        self.directory = directory
        self.arch, self.kernel = target.split(":")
        self.shown = {
            label: (text.strip(), int(status)) for label, text, status
            in re.findall(r"^@@ (\S+)\n(.*?)^@@=(\d+)$", output, re.MULTILINE | re.DOTALL)}

    def margin(self, percent):
        """Under KASAN and lockdep, each event that is on slows the program down noticeably."""
        return percent * (6 if self.kernel == "debug" else 1)

    def text(self, label):
        text, status = self.shown[label]
        assert status == 0, f"{label}: {text}"
        return text

    def error(self, label):
        text, status = self.shown[label]
        assert status != 0, f"{label} succeeded: {text}"
        return text

    def json(self, label):
        return json.loads(self.text(label))

    def files(self, label):
        """The output of "contents", by file name."""
        pairs = (line.split(":", 1) for line in self.text(label).splitlines())
        return {name: int(value) if value.isdigit() else value for name, value in pairs}

    def events(self, label):
        """The enabled events of a "measure", by directory."""
        rows = ([*map(int, line.split())] for line in self.text(f"{label}.totals").splitlines())
        return {directory: Event(*totals) for directory, *totals in rows}

    def stat(self, label, name):
        """A file of a "measure" from stats/cpuN, summed over the CPUs."""
        return sum(value for path, value in self.files(f"{label}.stats").items()
                   if re.fullmatch(rf"cpu\d+/{name}", path))


def boot(script, *options, arch="", arguments="", timeout=TIMEOUT):
    """A fixture with the results of @script, on every target or on those of one @arch.

    In @options, {directory} stands for a new directory of the host.
    """
    @pytest.fixture(scope="module", params=[name for name in TARGETS if name.startswith(arch)])
    def fixture(request, tmp_path_factory):
        directory = tmp_path_factory.mktemp("guest")
        filled = [str(option).replace("{directory}", str(directory)) for option in options]
        run = subprocess.run(
            [VM / "run", *filled, "--timeout", str(timeout), "--copy", VM / "guest" / "common.sh",
             "--copy", VM / "guest" / script, *request.param.split(":"),
             f"sh {script} {arguments}"],
            stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")
        log = tmp_path_factory.getbasetemp() / f"{script}.{request.param}.log"
        log.write_text(run.stdout + run.stderr)
        print(f"The guest's output is in {log}")
        if run.returncode:
            pytest.fail(f"{script} on {request.param}:\n{run.stdout[-3000:]}\n{run.stderr}", False)
        return Results(request.param, run.stdout, directory)
    return fixture


def assert_within(percent, estimates, truths):
    errors = [100 * (found / truth - 1) for found, truth in zip(estimates, truths, strict=True)]
    print(f"{len(errors)} errors from {min(errors):+.3f}% to {max(errors):+.3f}%")
    assert max(map(abs, errors)) <= percent, [round(error, 2) for error in errors]


def assert_reports_estimate(percent, report, truths):
    assert report["complete"]
    assert_within(percent, [event["estimate"] for event in report["events"]], truths)


def assert_files_estimate(percent, events, truths):
    assert_within(percent, [event.estimate for event in events.values()], truths)
