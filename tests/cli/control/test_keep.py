# SPDX-License-Identifier: GPL-2.0-or-later
"""--keep: a cut changes no figure, and dropping holds the session to its time and size."""

import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import TIMEOUT, program

EVERY_FAULT = "--event=page-faults:1:0:0:1"
MARKER = program("marker")


def sizes(directory):
    """Of the runs of "current", by number. The newest is read first, so a drop cannot add."""
    found = {}
    for path in sorted(Path(directory).glob("samples/current/run-*"), reverse=True):
        with suppress(FileNotFoundError):
            found[int(path.stem[4:])] = path.stat().st_size
    return found


def functions(report):
    return {row["symbol"]: [(each["samples"], each["estimate"]) for each in row["events"]]
            for row in report["symbols"]}


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


@contextmanager
def load(daemon):
    script = 'while "$0" 8000 && "$1" begin=a events=60000 end=a; do sleep 0.02; done'
    with subprocess.Popen(["sh", "-c", script, daemon.workload, MARKER], env=daemon.sh.env,
                          stdout=subprocess.DEVNULL, start_new_session=True) as loop:
        try:
            yield
        finally:
            os.killpg(loop.pid, signal.SIGKILL)


def watch_drops(daemon, rounds):
    """Returns the largest size seen on the way."""
    deadline, largest = time.monotonic() + TIMEOUT, 0
    last = min(sizes(daemon.dir)) + rounds
    while min(now := sizes(daemon.dir), default=0) < last:
        assert time.monotonic() < deadline
        largest = max(largest, sum(now.values()))
        time.sleep(0.005)
    return largest


def test_keep_is_stored_and_taken_back(sh):
    sh.run("opcontrol", "--keep=1h30m", "--session-dir=nothing")
    assert "\nKEEP=1h30m\n" in (sh.directory / "state/daemonrc").read_text()
    assert sh.run("opcontrol", "--status").stdout.endswith("\nKeep: 1h30m\n")
    sh.run("opcontrol", "--keep=none")
    assert "KEEP" not in (sh.directory / "state/daemonrc").read_text()


@pytest.mark.parametrize("given", ["24", "0s", "500ms", "-1h", "h", "1G", "99999999999d"])
def test_a_bad_keep_is_refused(sh, given):
    assert "24h" in sh.refused("opcontrol", f"--keep={given}", "--", "true")


def test_a_hardware_adapter_is_refused(sh):
    assert "--marks=memory" in sh.refused("opcontrol", "--keep=1h", "--marks=bus:x", "--", "true")


def test_what_is_kept_equals_a_recording_that_dropped_nothing(sh):
    draw = random.Random(1)
    (sh.directory / "trace.tsv").write_text("step\tfunction\tns\tloads\tstores\n" + "".join(
        f"{step}\tf{step // 7}\t320000000\t{draw.randrange(900)}\t{draw.randrange(90)}\n"
        for step in range(3000)))
    for name, options in [("whole", []), ("cut", ["--keep=64s"]),
                          ("rolled", ["--keep=64s", "--max-size=100000"])]:
        sh.run("replay", "trace.tsv", "--count=7", "--mux-interval=160",
               f"--session-dir={name}", *options)
    cut, rolled = sizes(sh.directory / "cut"), sizes(sh.directory / "rolled")
    assert min(cut) == 1 and len(cut) > 200
    assert min(rolled) > 50 and 80000 < sum(rolled.values()) <= 100000

    def figures(name, *selection):
        report = sh.report("-l", f"--session-dir={name}", *selection)
        assert report["complete"]
        return (functions(report), report["elapsed_ns"],
                [event["counted"] for event in report["events"]])

    assert figures("cut") == figures("whole")
    for window in ["time:840-960", "time:900.1234-928.9876", "time:900-927.99"]:
        assert figures("rolled", window) == figures("whole", window)


def test_no_sample_name_or_phase_is_lost_at_a_cut(sh):
    """Long slices leave samples waiting at each cut, of activities that have ended by then."""
    script = """opcontrol --mark-begin=all; n=0
        until [ -e oprofile_data/samples/current/run-000004.opmux ]; do
            opcontrol --mark-begin=each; "$0" 400 >/dev/null; opcontrol --mark-end=each
            n=$((n + 1))
        done; opcontrol --mark-end=all; echo $n"""
    rounds = int(sh.run("opcontrol", EVERY_FAULT, "--keep=16s", "--mux-interval=200", "--",
                        "sh", "-c", script, program("faults")).stdout)
    for selection in [[], ["phase:all"], ["phase:each"]]:
        report = sh.report("-l", *selection)
        assert report["complete"] and not report["lost_samples"]
        assert functions(report)["fault_50"][0][0] == 200 * rounds

    phases = {phase["name"]: phase for phase in sh.report("--phases")["phases"]}
    assert (phases["all"]["count"], phases["each"]["count"]) == (1, rounds)
    assert sh.report("time:0.5-2.5")["elapsed_ns"] == 2e9
    assert phases["all"]["total_ns"] == phases["all"]["max_ns"] > 2e9
    assert abs(phases["each"]["total_ns"] - rounds * phases["each"]["mean_ns"]) <= rounds
    assert not any(p["unmatched_begins"] or p["unmatched_ends"] for p in phases.values())
    assert sh.run("opreport", "--marks").stdout.count("each") == 2 * rounds

    within, = [phase for phase in sh.report("--phases", "time:1.25-1.75")["phases"]
               if phase["name"] == "all"]
    assert within["total_ns"] == 5e8 and within["events"][0]["estimate"]


def test_segments_are_not_taken_for_repeats(sh):
    for _ in range(2):
        sh.run("opcontrol", EVERY_FAULT, "--keep=4s", "--", "sh", "-c", '"$0" 400; sleep 0.6',
               program("faults"))
    assert len(sizes(sh.directory / "oprofile_data")) > 1
    report = sh.report("--diff")
    assert report["before"]["runs"] == report["after"]["runs"] == 1


@pytest.mark.unsanitized("a sanitizer holds on to freed memory")
def test_memory_is_flat_through_many_drops_and_a_saved_session_stays(daemon, sh):
    daemon.start("--keep=1s", "--max-size=1M")
    daemon.work(1)
    daemon("--save=first")
    with load(daemon):
        watch_drops(daemon, 10)
        before = resident_kib(daemon.pid())
        assert watch_drops(daemon, 50) <= 1 << 20
        assert resident_kib(daemon.pid()) < before + 32768  # other programs move it too
        assert 0.5e9 < sh.report(f"--session-dir={daemon.dir}")["elapsed_ns"] < 3e9
    assert daemon("--status").startswith("Daemon running")
    assert daemon.units("first") == 1


@pytest.mark.unsanitized("the collector must keep up with a flood of marks")
def test_max_size_drops_the_oldest_and_a_kill_leaves_the_rest_right(daemon, sh):
    there = f"--session-dir={daemon.dir}"
    daemon.start("--keep=24h", "--max-size=512K")
    with load(daemon):
        assert 1 << 18 < watch_drops(daemon, 2) <= 1 << 19
    daemon.work(1)
    daemon("--dump")
    before = daemon.units()
    assert sh.report(there)["complete"]
    assert "dropped" in sh.run("opreport", there, "time:0-").stderr
    daemon.end_by(signal.SIGKILL)
    assert daemon.units() == before > 0

    daemon("--start")
    assert "dropped" in sh.run("opreport", there, "time:0-").stderr
    with load(daemon):
        assert watch_drops(daemon, len(sizes(daemon.dir))) <= 1 << 19
    daemon("--stop")
    assert sh.report(there)["complete"]
