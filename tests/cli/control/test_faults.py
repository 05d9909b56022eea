# SPDX-License-Identifier: GPL-2.0-or-later
"""What survives kill -9, calls that overlap, a full disk and --max-size."""

import fcntl
import json
import os
import random
import resource
import select
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from daemon_harness import EVENT, FAULTS
from harness import TIMEOUT, program

MARKER = program("marker")
# Enough to pass any small limit, and slowly enough that no ring overflows.
FLOOD = f'for i in 1 2 3 4; do "{MARKER}" events=200000; sleep 0.05; done'


def spawn(sh, *argv, **options):
    return subprocess.Popen(
        [str(word) for word in argv], cwd=sh.directory, env=sh.env, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def wait_until(condition, seconds=TIMEOUT):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def descendants(sh):
    """Whatever a test has started has the test's directory in its environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"={sh.env['OPROFILE_STATE_DIR']}\0".encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def report(daemon):
    return daemon.sh.report(f"--session-dir={daemon.dir}")


def counted(sh, *argv):
    result = sh.run("opreport", "--format=json", *argv, status=None)
    return result.returncode == 0 and json.loads(result.stdout)["events"][0]["counted"] or 0


def session_size(directory):
    return sum(path.stat().st_size for path in directory.glob("samples/current/*"))


@pytest.mark.parametrize("event", [EVENT, "--event=watch.opmark_gate"])
def test_a_command_is_never_left_stopped(sh, event):
    argv = ["opcontrol", event, "--", MARKER, "events=9", "wait"]
    started = time.monotonic()
    with spawn(sh, *argv, stdin=subprocess.PIPE) as whole:
        if not whole.stdout.readline():
            pytest.skip(whole.stderr.read())
        start_up = time.monotonic() - started

    dice = random.Random(1)
    for _ in range(20):
        with spawn(sh, *argv, stdin=subprocess.DEVNULL) as victim:
            time.sleep(dice.uniform(0, 1.3 * start_up))
            victim.kill()
            victim.communicate(timeout=TIMEOUT)
        left = sh.run("opreport", "--format=json", status=None)
        assert left.returncode in (0, 1) and "damaged" not in left.stdout + left.stderr
    wait_until(lambda: not descendants(sh))
    sh.run(*argv, stdin=subprocess.DEVNULL)
    assert sh.report()["complete"]


def test_a_command_that_is_held_at_its_exec_runs_on(sh):
    """A full pipe stops opcontrol at its first message, which comes before the release."""
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    with subprocess.Popen(["operf", "echo", "ran"], cwd=sh.directory, env=sh.env, text=True,
                          stdout=subprocess.PIPE, stderr=writer) as victim:
        wait_until(lambda: list(sh.directory.glob("oprofile_data/samples/current/run-*")))
        victim.kill()
        assert victim.communicate(timeout=TIMEOUT)[0] == "ran\n"
    os.close(reader)
    os.close(writer)


def test_an_idle_command_and_a_long_interval_hold_nothing_back(sh):
    with spawn(sh, "opcontrol", EVENT, "--event=cpu-clock,task-clock", "--counters=2",
               "--pin=page-faults", "--mux-interval=60000", "--", "sh", "-c", '"$0" $1; read line',
               program("faults"), FAULTS, stdin=subprocess.PIPE) as victim:
        victim.stdout.readline()
        wait_until(lambda: counted(sh) >= FAULTS, seconds=15)
        victim.kill()
    assert counted(sh) >= FAULTS
    assert not sh.report()["complete"]


@pytest.mark.parametrize("action", ["--status", "--dump", "--stop", "--shutdown", "--save=saved"])
def test_a_killed_daemon_keeps_what_it_had_dumped(daemon, sh, action):
    dice = random.Random(action)
    for rounds in range(1, 4):
        daemon.start()
        daemon.work(1)
        started = time.monotonic()
        daemon("--dump")
        call_time = time.monotonic() - started
        process = os.pidfd_open(daemon.pid())
        with spawn(sh, "opcontrol", action.replace("saved", f"saved{rounds}")) as call:
            time.sleep(dice.uniform(0.3, 1.5) * call_time)
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(process, signal.SIGKILL)
            assert len(call.communicate(timeout=TIMEOUT)[1].splitlines()) <= 1
        os.close(process)
    daemon.start()
    daemon("--shutdown")
    sessions = [path.name for path in (daemon.dir / "samples").iterdir() if path.is_dir()]
    assert sum(map(daemon.units, sessions)) == rounds
    assert action != "--status" or not report(daemon)["complete"]
    wait_until(lambda: not descendants(sh))


def test_a_daemon_that_is_killed_in_start_up_or_reset_is_replaced(daemon, sh):
    dice = random.Random(2)
    daemon.start(action="--setup")
    for action in ["--start", "--reset"] * 4:
        daemon("--shutdown" if action == "--start" else "--start")
        with spawn(sh, "opcontrol", action) as call:
            while call.poll() is None and not (daemon.dir / "lock").exists():
                time.sleep(0.001)
            time.sleep(dice.uniform(0, 0.03))
            with suppress(OSError, ValueError):
                os.kill(daemon.pid(), signal.SIGKILL)
            call.communicate(timeout=TIMEOUT)
    daemon("--start")
    daemon.work(1)
    daemon("--shutdown")
    assert daemon.units() == 1
    wait_until(lambda: not descendants(sh))


def test_a_start_whose_caller_is_killed_leaves_no_daemon_in_the_way(daemon, sh):
    def has_locked():
        with suppress(OSError, ValueError):
            return daemon.pid()

    daemon.start(action="--setup")
    dice = random.Random(3)
    for delay in [0, 0, 0] + [dice.uniform(0, 0.1) for _ in range(3)]:
        with spawn(sh, "opcontrol", "--start") as call:
            while not has_locked():
                assert call.poll() in (None, 0)
            time.sleep(delay)
            process = os.pidfd_open(daemon.pid())
            signal.pidfd_send_signal(process, signal.SIGSTOP)
            listens = (daemon.dir / "opd_socket").exists()
            call.kill()
        has_ended = select.select([process], [], [], 0 if listens else 15)[0]
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, signal.SIGCONT)
        os.close(process)
        assert listens or has_ended
        daemon("--start")
        daemon("--shutdown")
    wait_until(lambda: not descendants(sh))


def test_a_killed_daemon_keeps_what_it_wrote_unasked(daemon):
    daemon.start()
    daemon("--dump")
    daemon.work(1)
    wait_until(lambda: daemon.units() == 1, seconds=15)
    daemon.end_by(signal.SIGKILL)
    assert daemon.units() == 1 and not report(daemon)["complete"]


def test_a_start_waits_for_a_daemon_that_is_still_dying(daemon, sh):
    """We hold the lock in the name of a process that is killed, and not yet reaped."""
    daemon.start(action="--setup")
    daemon.dir.mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as dying:
        with open(daemon.dir / "lock", "w") as lock:
            print(dying.pid, file=lock, flush=True)
            fcntl.lockf(lock, fcntl.LOCK_EX)
            dying.kill()
            call = spawn(sh, "opcontrol", "--start")
            time.sleep(1)
        assert "Daemon started." in call.communicate(timeout=TIMEOUT)[0]


def test_sigterm_to_every_process_at_once_loses_no_name(daemon, sh):
    """That is how systemd stops a service."""
    daemon.start()
    daemon.work(1)
    for pid in descendants(sh):
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not descendants(sh))
    assert daemon.units() == 1 and report(daemon)["complete"]


def test_calls_and_reports_may_overlap(daemon, sh):
    def act(number):
        call = random.Random(number).choice(
            ["--dump", "--status", "--start", f"--save=s{number}", f"--callgraph={number}", None])
        if call:
            return daemon(call)
        assert sh.report(f"--session-dir={daemon.dir}", "session:first")["complete"]
        live = sh.run("opreport", "--format=json", f"--session-dir={daemon.dir}", status=None)
        assert live.returncode == 1 or json.loads(live.stdout)["complete"]

    daemon.start()
    daemon.work(1)
    daemon("--save=first")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(act, range(30)))
    daemon("--shutdown")
    assert daemon.units("first") == 1 and report(daemon)["complete"]


def test_a_daemon_leaves_the_marks_that_a_command_has_offered_its_own_recorder(daemon, sh):
    script = 'echo ready; read line; exec "$0" begin=mine end=mine wait'
    with spawn(sh, "opcontrol", "--", "sh", "-c", script, MARKER, stdin=subprocess.PIPE) as own:
        own.stdout.readline()
        own.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(own.pid, os.WUNTRACED)
            print(file=own.stdin, flush=True)
            own.stdout.readline()
            daemon.start()
        finally:
            own.send_signal(signal.SIGCONT)
        own.communicate(timeout=TIMEOUT)
    daemon("--stop")
    assert "mine" in sh.run("opreport", "--marks").stdout
    assert "another recorder" in json.dumps(report(daemon))


@pytest.mark.parametrize("given, stored", [
    ("65536", "64K"), ("100m", "100M"), ("2048MiB", "2G"), ("1TB", "1T"), ("20001", "20001"),
    ("0", "none"), ("None", "none")])
def test_max_size_is_stored(sh, given, stored):
    sh.run("opcontrol", f"--max-size={given}", "--session-dir=nothing")
    assert f"\nMAX_SIZE={stored}\n" in (sh.directory / "state/daemonrc").read_text()
    assert sh.run("opcontrol", "--status").stdout.endswith(f"\nMax size: {stored}\n")


@pytest.mark.parametrize("given", ["100", "1.5G", "-1G", "G", "5X", "5iB", "8388608T"])
def test_a_bad_max_size_is_refused(sh, given):
    assert "K, M, G or T" in sh.refused("opcontrol", f"--max-size={given}", "--", "true")


@pytest.mark.parametrize("status", [0, 7])
@pytest.mark.unsanitized("the collector must keep up with a flood of marks")
def test_a_command_outlives_max_size(sh, status):
    result = sh.run("opcontrol", "--max-size=16K", "--", "sh", "-c",
                    f'{FLOOD}; sleep 0.3; "$0" begin=late; exit {status}', MARKER, status=status)
    assert "--max-size=16K" in result.stderr
    assert "stopped early" in sh.run("opreport").stderr and not sh.report()["complete"]
    assert "late" not in sh.run("opreport", "--marks").stdout


def test_the_daemon_stops_at_max_size_until_there_is_room(daemon, sh):
    def fill():
        sh.run("sh", "-c", FLOOD)
        wait_until(lambda: daemon("--status").startswith("Daemon paused"))

    daemon.start("--max-size=64K")
    daemon.work(1)
    fill()
    size = session_size(daemon.dir)
    assert "--max-size=64K" in daemon("--status").splitlines()[-1]
    assert "--max-size=64K" in (daemon.dir / "samples/oprofiled.log").read_text()
    assert "--max-size=64K" in json.dumps(report(daemon)) and not report(daemon)["complete"]
    for action in ("--dump", "--start"):
        assert "--reset" in sh.refused("opcontrol", action)
    assert session_size(daemon.dir) == size

    daemon("--save=full")
    assert daemon("--status").startswith("Daemon running")
    assert daemon.units("full") == 1
    fill()
    assert "--max-size" in sh.run("opcontrol", "--shutdown").stderr
    assert "--reset" in sh.refused("opcontrol", "--start")
    daemon("--start", "--max-size=none")


def test_the_daemon_has_a_limit_by_default(daemon, sh):
    daemon.start()
    daemon("--shutdown")
    assert "MAX_SIZE" not in (daemon.state / "daemonrc").read_text()
    run, = daemon.dir.glob("samples/current/*")
    os.truncate(run, 2 << 30)
    assert "--max-size=2G" in sh.refused("opcontrol", "--start")
    daemon("--reset")
    daemon("--start")


@pytest.fixture
def small_disk(sh):
    """A file system of 4 MiB, which exists only in the mount namespace of a helper.

    Ask for it before `daemon`, so that it is still there to shut that down.
    """
    (sh.directory / "disk").mkdir()
    script = "mount -t tmpfs -o size=4m small disk && echo mounted && read line"
    with spawn(sh, "unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", script,
               stdin=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("no mount namespaces")
        yield Path(f"/proc/{holder.pid}/root{sh.directory}/disk")


def fill_disk(disk, leaving=0):
    status = os.statvfs(disk)
    (disk / "ballast").write_bytes(bytes(status.f_bavail * status.f_frsize - leaving))


def test_recording_stops_before_the_disk_is_full(sh, small_disk):
    fill_disk(small_disk, leaving=220 << 10)
    there = f"--session-dir={small_disk}"
    trickle = 'for i in $(seq 15); do "$0" events=9000; sleep 0.1; done'
    result = sh.run("opcontrol", there, "--", "sh", "-c", trickle, MARKER)
    assert "nearly full" in result.stderr
    assert "nearly full" in json.dumps(sh.report(there)) and os.statvfs(small_disk).f_bavail


def test_a_command_runs_on_when_others_fill_the_disk(sh, small_disk):
    there = f"--session-dir={small_disk}"
    script = f'"$0" $1; read line; {FLOOD}; echo finished'
    with spawn(sh, "opcontrol", EVENT, there, "--", "sh", "-c", script, program("faults"), FAULTS,
               stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: counted(sh, there) >= FAULTS)
        fill_disk(small_disk)
        output, errors = recorder.communicate(timeout=TIMEOUT)
    assert output.endswith("finished\n") and "make room" in errors
    assert counted(sh, there) >= FAULTS and not sh.report(there)["complete"]


def test_a_disk_that_others_fill_loses_nothing_that_was_dumped(small_disk, daemon, sh):
    daemon.dir = small_disk / "session"
    sh.env["OPROFILE_STATE_DIR"] = str(small_disk / "state")
    daemon.start()
    daemon.work(1)
    daemon("--dump")
    stored = (small_disk / "state/daemonrc").read_text()

    fill_disk(small_disk)
    sh.run("sh", "-c", FLOOD)
    assert "make room" in sh.refused("opcontrol", "--dump")
    assert "make room" in daemon("--status").splitlines()[-1]
    assert daemon.units() == 1 and not report(daemon)["complete"]
    sh.run("opcontrol", "--shutdown", status=None)
    (small_disk / "ballast").unlink()
    fill_disk(small_disk)
    assert "No space" in sh.refused("opcontrol", "--callgraph=3")
    assert (small_disk / "state/daemonrc").read_text() == stored

    (small_disk / "ballast").unlink()
    daemon("--start")
    daemon.work(1)
    daemon("--shutdown")
    assert daemon.units() == 2


@pytest.mark.parametrize("leaving", [0, 100 << 10])
def test_a_rolling_session_makes_its_own_room_on_a_full_disk(small_disk, daemon, sh, leaving):
    daemon.dir = small_disk / "session"
    daemon.start("--keep=1h")
    for _ in range(2):
        sh.run("sh", "-c", FLOOD)
    daemon("--dump")
    oldest = min(daemon.dir.glob("samples/current/run-*"))
    daemon("--stop")
    daemon("--start")

    fill_disk(small_disk, leaving)
    sh.run(MARKER, "events=50000")
    daemon.work(1)
    daemon("--stop")
    assert not oldest.exists()
    assert daemon.units() == 1 and report(daemon)["complete"]


def test_settings_survive_a_write_that_is_cut_short(sh):
    sh.run("opcontrol", "--callgraph=3")
    stored = (sh.directory / "state/daemonrc").read_text()
    result = sh.run("opcontrol", "--callgraph=4", status=None,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert result.returncode
    assert (sh.directory / "state/daemonrc").read_text() == stored
    sh.run("opcontrol", "--callgraph=4")
