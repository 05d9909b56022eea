# SPDX-License-Identifier: GPL-2.0-or-later
"""A figure is exact only if it holds all of the target's work, and nothing else."""

import os
import shutil
import signal
import sys
import time

import pytest

from harness import program
from sessions import make_session

FAULTS = program("faults")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def record_or_skip(sh, *argv):
    if sh.run("opcontrol", *argv, status=None).returncode:
        pytest.skip("this machine does not allow these events")


def assert_lacks(sh, command, cause):
    sh.record(["--event=page-faults"], *command)
    report = sh.report()
    assert not report["complete"] and not report["events"][0]["exact"]
    assert [cause in warning for warning in report["warnings"]].count(True) == 1
    summary = sh.run("opreport", "--summary").stdout
    assert "or more" in summary and "exact" not in summary
    assert ",true," not in sh.run("opreport", "--summary", "--format=csv").stdout
    counted = sh.run("ocount", "--events=page-faults", *command).stdout
    assert cause in counted and "or more" in counted and "exact" not in counted


@as_root
@pytest.mark.parametrize("command", [["./other", "400"], ["sh", "-c", "./other 400; true"]])
def test_a_set_user_id_program_is_named_as_missing(sh, command):
    if os.statvfs(sh.directory).f_flag & os.ST_NOSUID:
        pytest.skip("set-user-ID has no effect here")
    other = shutil.copy(FAULTS, sh.directory / "other")
    os.chown(other, 65534, -1)
    os.chmod(other, 0o4755)
    assert_lacks(sh, command, "'other' is set-user-ID")


def test_a_child_that_outlives_the_command_is_named_and_not_waited_for(sh):
    script = "sleep 600 >/dev/null 2>&1 & echo $! >>children"
    try:
        assert_lacks(sh, ["sh", "-c", script], "outlived")
    finally:
        for pid in (sh.directory / "children").read_text().split():
            os.kill(int(pid), signal.SIGKILL)


def test_children_that_end_in_time_leave_it_exact(sh):
    command = ["sh", "-c", f"{FAULTS} 4000 threads & {FAULTS} 4000 forks | cat; wait"]
    sh.record(["--event=page-faults"], *command)
    report = sh.report()
    assert report["complete"] and report["events"][0]["exact"]
    assert "exact" in sh.run("ocount", "--events=page-faults", *command).stdout


@pytest.mark.parametrize("event", ["context-switches", "irq_vectors:call_function_single_entry",
                                   "timer:hrtimer_expire_entry"])
def test_the_interval_allows_for_our_own_work(sh, event):
    record_or_skip(sh, f"--event={event},page-faults", "--", FAULTS, 100000)
    ours, faults = sh.report()["events"]
    assert "opmux's own" in " ".join(ours["warnings"])
    assert not ours["estimate"] or (not ours["exact"] and ours["low"] < ours["estimate"])
    assert faults["exact"]


def test_functions_allow_for_our_own_work_as_their_total_does(sh):
    record_or_skip(sh, "--event=context-switches:1", "--", "sh", "-c", f"sleep .01; {FAULTS} 50000")
    report = sh.report("-l")
    figures = [row["events"][0] for row in report["symbols"]]
    assert figures and sum(figure["low"] for figure in figures) <= report["events"][0]["low"]


def idle_seconds():
    with open("/proc/stat", encoding="ascii") as stat:
        return sum(map(int, stat.readline().split()[4:6])) / os.sysconf("SC_CLK_TCK")


@as_root
@pytest.mark.parametrize("counts_only", [False, True])
def test_system_wide_cpu_time_leaves_out_idle_time(sh, counts_only):
    """Whatever the load, it is no more than the kernel's account of the time around it."""
    start, idle = time.monotonic(), idle_seconds()
    if counts_only:
        row = sh.run("ocount", "-s", "-b", "--events=cpu-clock", "--time-interval=1:1").stdout
    else:
        sh.record(["--system-wide", "--event=cpu-clock"], "sleep", 1)
    cpus = os.sysconf("SC_NPROCESSORS_ONLN")
    busy = (time.monotonic() - start) * cpus - (idle_seconds() - idle)
    if counts_only:
        measured = float(row.splitlines()[-1].split(",")[1])
    else:
        measured = sh.report()["events"][0]["estimate"]
    assert measured / 1e9 < busy + 0.2 * cpus


@pytest.mark.parametrize("offset", [1000, -1])
def test_samples_and_marks_keep_their_times_in_a_time_namespace(sh, offset):
    shifted = ["unshare", "--time", "--fork", f"--monotonic={offset}"]
    if not shutil.which("unshare") or sh.run(*shifted, "true", status=None).returncode:
        pytest.skip("no time namespaces")
    work = f"opcontrol --mark-begin=work; {FAULTS} 100000; opcontrol --mark-end=work"
    sh.run(*shifted, "opcontrol", "--counters=1", "--event=page-faults,minor-faults", "--",
           "sh", "-c", work)
    report = sh.report()
    assert report["lost_samples"] < 50
    for whole, within in zip(report["events"], sh.report("phase:work")["events"]):
        assert whole["share"] > 0.1 and within["estimate"] > 70000


def test_an_event_keeps_its_spelling_and_stays_the_same_event(sh):
    for directory, name in ("a", "PAGE-FAULTS"), ("b", "page-faults"):
        sh.record([f"--session-dir={directory}", f"--event={name},cpu-clock"], FAULTS, 4000)
    assert "PAGE-FAULTS" in sh.run("opreport", "--session-dir=a").stdout
    assert "PAGE-FAULTS" in sh.run("ocount", "--events=PAGE-FAULTS", "true").stdout
    chosen, = sh.report("--session-dir=a", "event:page-faults")["events"]
    assert chosen["name"] == "PAGE-FAULTS"
    merged, _ = sh.report("--session-dir=a", "--session-dir=b")["events"]
    assert merged["estimate"] > 8000
    assert "faults/cpu-s" in sh.run("opreport", "--session-dir=a", "--metrics").stdout


@pytest.mark.parametrize("ending, remedy", [([], "record for longer"),
                                            ([("unfinished",)], "cut short")])
def test_a_run_that_was_cut_short_is_not_called_too_brief(sh, ending, remedy):
    make_session(sh, [("event", "a", 10, 0), ("event", "b", 10, 1), ("slices", 2), *ending,
                      ("image", "/bin/app"), ("symbol", "main", 100, 100)])
    for event in sh.report()["events"]:
        assert remedy in " ".join(event["warnings"])


COUNT_SIGNALS = """
import os, signal, sys, time
reader, writer = os.pipe2(os.O_NONBLOCK)
signal.signal(signal.SIGTERM, lambda *_: None)
signal.set_wakeup_fd(writer)
for whom in sys.argv[1:]:
    if whom == "leave":
        os.setpgid(0, 0)
        continue
    # Held back, opcontrol cannot send a copy so soon that the two merge.
    os.kill(os.getppid(), signal.SIGSTOP)
    os.kill(os.getppid() * (-1 if whom == "group" else 1), signal.SIGTERM)
    os.kill(os.getppid(), signal.SIGCONT)
    time.sleep(0.7)
    print(len(os.read(reader, 9)))
"""


def test_each_signal_reaches_the_command_once(sh):
    result = sh.run("opcontrol", "--event=page-faults", "--", sys.executable, "-c", COUNT_SIGNALS,
                    "group", "alone", "group", "leave", "group", start_new_session=True)
    assert result.stdout.split() == ["1"] * 4
