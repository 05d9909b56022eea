# SPDX-License-Identifier: GPL-2.0-or-later
"""The daemon's life cycle, checked against a workload with known page faults."""

import os
import re
import select
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import TIMEOUT


def test_every_step_reports_the_right_data(daemon):
    assert daemon.start().endswith("Daemon started.\nProfiler running.\n")
    daemon.work(1)
    daemon("--dump")
    assert daemon.units() == 1
    assert (daemon.dir / "complete_dump").exists()

    daemon("--reset")
    daemon("--dump")
    assert daemon.units() == 0
    daemon.work(2)
    assert daemon("--stop") == "Stopping profiling.\n"
    daemon.work(4)
    daemon("--dump")
    assert daemon.units() == 2

    assert daemon("--start") == "Profiler running.\n"
    daemon.work(1)
    daemon("--save=first")
    daemon.work(1)
    assert daemon("-h") == "Stopping profiling.\nKilling daemon.\n"
    assert (daemon.units("first"), daemon.units()) == (3, 1)
    assert not (daemon.dir / "lock").exists()


def test_status_follows_the_daemon(daemon):
    daemon.start("-c=5", "--mux-interval", "0x14", "--no-vmlinux", action="--start-daemon")
    assert daemon("--status").splitlines() == [
        f"Daemon paused: pid {daemon.pid()}", f"Session-dir: {daemon.dir}",
        "Event 0: page-faults:10:0:0:1", "Separate options: none", "vmlinux file: none",
        "Image filter: none", "Call-graph depth: 5", "Engine: perf", "Mux interval: 20 ms"]
    daemon("-s")
    assert daemon("--status", "--stop").startswith(f"Daemon running: pid {daemon.pid()}\n")
    daemon("--deinit")
    assert daemon("--status").startswith("Daemon not running\n")


def test_changes_wait_for_the_next_daemon_and_none_is_lost(daemon):
    daemon.start()
    stored = (daemon.state / "daemonrc").read_text()
    assert "--shutdown" in daemon("--callgraph=3")
    daemon("--setup", "--mux-interval=7")
    assert (daemon.state / "daemonrc").read_text() == stored
    assert "depth: 0" in daemon("--status")
    daemon("--shutdown")
    assert re.search("page-faults.*depth: 3.*interval: 7 ms", daemon("--status"), re.S)
    assert not (daemon.state / "daemonrc_new").exists()


def test_concurrent_starts_make_one_daemon(daemon):
    with ThreadPoolExecutor(4) as pool:
        outputs = sorted(pool.map(lambda _: daemon.start(), range(4)))
    assert outputs[:3] == ["Profiler running.\n"] * 3
    assert "Daemon started." in outputs[3]


def test_a_second_daemon_is_refused(daemon, sh):
    daemon.start()
    stored = (daemon.state / "daemonrc").read_text()
    here = f"--session-dir={daemon.dir}"
    assert "already running" in sh.refused("opcontrol", "--start", "--session-dir=other")
    assert "already running" in sh.refused(
        "env", "OPROFILE_STATE_DIR=elsewhere", "opcontrol", "--start", here)
    assert "already recording" in sh.refused("opcontrol", here, "--", "touch", "ran")
    assert not any((sh.directory / name).exists()
                   for name in ("other", "ran", "elsewhere/daemonrc", "state/daemonrc_new"))
    assert (daemon.state / "daemonrc").read_text() == stored


def test_start_after_a_kill_adds_to_the_session(daemon):
    daemon.start()
    daemon.work(1)
    daemon("--dump")
    daemon.end_by(signal.SIGKILL)
    assert daemon("--status").startswith("Daemon not running")
    daemon("--start")
    daemon.work(1)
    daemon("--stop")
    assert daemon.units() == 2


def test_sigterm_finishes_the_session(daemon, sh):
    daemon.start()
    daemon.work(1)
    daemon.end_by(signal.SIGTERM)
    assert daemon.units() == 1
    assert sh.report(f"--session-dir={daemon.dir}")["complete"]


def test_deleting_the_directory_ends_the_daemon(daemon):
    daemon.start(action="--start-daemon")
    process = os.pidfd_open(daemon.pid())
    shutil.rmtree(daemon.dir)
    assert select.select([process], [], [], TIMEOUT)[0]
    os.close(process)


def test_a_stale_lock_costs_no_process_its_life(daemon):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        daemon.start()
        daemon.end_by(signal.SIGKILL)
        for path in (daemon.dir / "lock", daemon.state / "daemon.pid"):
            path.write_text(f"{bystander.pid}\n")
        daemon("--shutdown")
        assert "Daemon started." in daemon("--start")
    assert bystander.returncode == 0


def test_a_silent_client_stalls_nobody(daemon):
    daemon.start()
    directory = os.open(daemon.dir, os.O_PATH)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as silent:
        silent.connect(f"/proc/self/fd/{directory}/opd_socket")
        assert daemon("--stop") == "Stopping profiling.\n"
    os.close(directory)


def test_stale_settings_do_not_keep_a_daemon_alive(daemon, sh):
    daemon.start()
    path = daemon.state / "daemonrc"
    path.write_text(path.read_text().replace("page-faults", "GONE"))
    daemon("--stop")
    assert "Killing daemon." in daemon("--shutdown")
    assert "stored events" in sh.refused("opcontrol", "--start")
    daemon.start()
    path.write_text("MUX_INTERVAL=soon\n" + path.read_text())
    assert "Killing daemon." in daemon("--shutdown")
    assert "line 1" in sh.refused("opcontrol", "--start")


def test_a_refused_save_loses_nothing(daemon, sh):
    daemon.start()
    daemon("--save=taken")
    daemon.work(1)
    for name in ("taken", "a/b", ""):
        sh.refused("opcontrol", f"--save={name}")
    daemon.work(1)
    daemon("--dump")
    assert daemon.units() == 2


def test_save_and_reset_need_no_daemon(daemon, sh):
    for action in ("--save=kept", "--reset"):
        daemon.start()
        daemon.work(1)
        daemon("--shutdown")
        daemon(action)
    assert daemon.units("kept") == 1
    assert not list(daemon.dir.glob("samples/current/*"))


def test_actions_without_a_daemon(sh):
    here = "--session-dir=nothing"
    assert "--start" in sh.refused("opcontrol", "--dump", here)
    for action in ("--stop", "--shutdown"):
        assert sh.run("opcontrol", action, here).stderr == "Daemon not running\n"
    for action in ("--init", "--reset", "--save=name", "--deinit"):
        sh.run("opcontrol", action, here)
    assert not list(sh.directory.iterdir())


def test_a_daemon_is_found_after_daemonrc_is_moved_away(daemon):
    daemon.start("--callgraph=3")
    (daemon.state / "daemonrc").rename(daemon.state / "daemonrc.org")
    daemon("--setup", "--no-vmlinux", "--event=default")
    assert "Killing daemon." in daemon("--shutdown")
    assert "depth: 0" in daemon("--status")


@pytest.mark.parametrize("verbose", [[], ["-V"], ["--verbose=sfile,Arcs"]])
def test_verbose_adds_to_the_log(daemon, verbose):
    daemon.start(*verbose)
    daemon.work(1)
    daemon("--shutdown")
    log = (daemon.dir / "samples/oprofiled.log").read_text()
    assert ("Event 0: page-faults" in log) == bool(verbose)
    assert bool(re.search(r"this run: [1-9]\d* samples", log)) == bool(verbose)
