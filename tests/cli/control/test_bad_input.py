# SPDX-License-Identifier: GPL-2.0-or-later
"""Bad input gets one line, starts nothing, and changes no setting and no earlier session."""

import os
from pathlib import Path

import pytest

from harness import program
from privileges import PARANOID

COMMAND = ("--", "touch", "ran")

BAD_SETTINGS = [
    (["--event=page-fualts"], "page-faults"),
    (["--event=\x1b[2J\n"], "\\x1b"),
    (["--event="], "--event"),
    ([f"--event=page-faults:{100 + i}" for i in range(33)], "32"),
    (["--event=page-faults:many"], "count"),
    (["--event=page-faults:-5"], "count"),
    (["--event=page-faults:100:nonsense"], "mask"),
    (["--mux-interval=-1"], "0 to 60000"),
    (["--mux-interval=60001"], "0 to 60000"),
    (["--mux-interval=1.5"], "whole number"),
    (["--counters=33"], "32"),
    (["--callgraph=deep"], "--callgraph"),
    (["--engine=steam"], "auto|driver|perf"),
    (["--even=page-faults"], "--even"),
]


def contents(sh):
    return {path: path.read_bytes() for path in sh.directory.rglob("*") if path.is_file()}


@pytest.fixture
def refused(sh):
    """Runs opcontrol beside two sessions and stored settings, none of which may change."""
    for _ in range(2):
        sh.run("opcontrol", "--event=page-faults", "--", "true")
    sh.run("opcontrol", "--session-dir=daemon", "--callgraph=2")

    def run(*argv):
        before = contents(sh)
        line = sh.refused("opcontrol", *argv)
        assert contents(sh) == before
        return line

    yield run
    sh.run("opcontrol", "--shutdown")


@pytest.mark.parametrize("settings, hint", BAD_SETTINGS)
def test_bad_settings(refused, settings, hint):
    for form in (COMMAND, ["--setup"], ["--start"], ["--plan"]):
        line = refused(*settings, *form)
        assert hint in line and "; " in line


@pytest.mark.parametrize("argv, hint", [
    (["--start", "--stop"], "one in each call"),
    (["--dump", "--callgraph=1"], "no setting"),
    (["--setup"], "nothing to store"),
    (["--save", "--stop"], "needs a value"),
    (["--start", *COMMAND], "no command"),
    (["touch", "ran"], "put --"),
    (["--"], "give a command"),
    (["--pid=1", *COMMAND], "choose one"),
    (["--pid=self"], "process id"),
    (["--pid=2147483647"], "no process"),
    (["--session-dir=two\nlines"], "line break"),
    (["--session-dir=state/daemonrc/below", *COMMAND], "below"),
])
def test_bad_command_lines(refused, argv, hint):
    assert hint in refused(*argv)


def test_hardware_event_without_a_pmu(refused):
    devices = Path("/sys/bus/event_source/devices")
    if (devices / "cpu").exists() or list(devices.glob("*/cpus")):
        pytest.skip("this machine has a PMU")
    for form in (COMMAND, ["--setup"], ["--start"]):
        assert "cpu-clock" in refused("--event=cycles", *form)


@pytest.mark.parametrize("command, status", [("no-such-command", 127), ("./state/daemonrc", 126)])
def test_command_that_cannot_run(refused, sh, command, status):
    assert command in refused("--", command)
    sh.run("opcontrol", "--", command, status=status)


def test_bad_variables(refused, sh):
    writes = ("--", program("writes"), 1, 1)
    if sh.run("opcontrol", "--plan", "--event=watch.0x1000", status=None).returncode:
        pytest.skip("no debug registers")
    assert "missing" in refused("--event=watch.missing", *writes)
    assert "64 bytes" in refused("--event=watch.table+64", *writes)
    for form in ("--start", "--system-wide"):
        line = refused("--event=watch.table", form)
        assert "names a variable" in line or "perf_event_paranoid" in line


def test_a_new_recording_keeps_the_one_before(sh):
    for event in ("cpu-clock", "page-faults", "task-clock"):
        sh.run("opcontrol", f"--event={event}", "--", "true")
    assert sh.report()["events"][0]["name"] == "task-clock"
    assert sh.report("session:previous")["events"][0]["name"] == "page-faults"


@pytest.mark.skipif(PARANOID < 2, reason="everyone may profile the kernel here")
@pytest.mark.parametrize("argv", [
    ["--system-wide", *COMMAND],
    ["--start", "--session-dir=daemon"],
    ["--event=page-faults:100:0:1:1", *COMMAND],
])
def test_missing_permission(nobody, argv):
    before = contents(nobody)
    line = nobody.refused("opcontrol", *argv)
    assert "perf_event_paranoid" in line and str(PARANOID) in line
    assert contents(nobody) == before


@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid 2")
def test_without_kernel_access_the_report_says_so(nobody):
    nobody.run("opcontrol", "--event=page-faults", "--", "true")
    assert "user mode" in nobody.run("opreport", "--summary").stdout


@pytest.mark.skipif(PARANOID > 2, reason="only root may profile here")
def test_unwritable_directory(nobody):
    (nobody.directory / "closed").mkdir(0o555)
    assert "closed" in nobody.refused("opcontrol", "--session-dir=closed", *COMMAND)
    assert not (nobody.directory / "ran").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs two users")
def test_another_user_may_only_dump_and_ask(nobody, sh):
    here = f"--session-dir={nobody.directory / 'daemon'}"
    sh.run("opcontrol", "--start", here, umask=0o022)
    try:
        nobody.run("opcontrol", "--dump", here)
        for action in ("--stop", "--reset", "--save=mine", "--shutdown"):
            assert "another user" in nobody.refused("opcontrol", action, here)
        assert nobody.run("opcontrol", "--status", here).stdout.startswith("Daemon running")
    finally:
        sh.run("opcontrol", "--shutdown")
