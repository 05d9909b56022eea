# SPDX-License-Identifier: GPL-2.0-or-later
"""A profiled command runs as it would have by itself."""

import contextlib
import os
import pty
import resource
import signal
import subprocess

import pytest

from harness import PRODUCT, TIMEOUT, program

PROFILE = ("opcontrol", "--event=page-faults:1")
WAIT = ("--", "sh", "-c", "echo ready; exec cat")


@contextlib.contextmanager
def running(sh, *argv):
    with subprocess.Popen(argv, cwd=sh.directory, env=sh.env, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -USR1 $$", 128 + signal.SIGUSR1)])
def test_status_is_the_commands(sh, script, status):
    assert "page-faults" in sh.run(*PROFILE, "--", "sh", "-c", script, status=status).stderr
    assert not (sh.directory / "state").exists()


@pytest.mark.parametrize("command", [
    ["grep", "-E", "^(SigBlk|SigIgn|TracerPid)", "/proc/self/status"],
    ["grep", "open files", "/proc/self/limits"],
    ["ls", "/proc/self/fd"],
])
# The shell that runs the script takes SIGCHLD for itself.
@pytest.mark.parametrize("opcontrol, ignored", [
    ("bin/opcontrol", signal.SIGHUP), ("libexec/opmux/opcontrol", signal.SIGCHLD)])
def test_the_command_inherits_nothing_of_ours(sh, command, opcontrol, ignored):
    def unusual_parent():
        signal.signal(ignored, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(resource.RLIMIT_NOFILE,
                           (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        os.close(0)

    alone = sh.run(*command, preexec_fn=unusual_parent).stdout
    profile = [PRODUCT / opcontrol, *PROFILE[1:]]
    assert sh.run(*profile, "--", *command, preexec_fn=unusual_parent).stdout == alone


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_signals_are_forwarded(sh, number):
    with running(sh, "env", "--default-signal", *PROFILE, *WAIT) as process:
        process.send_signal(number)
        assert process.wait(TIMEOUT) == 128 + number
    assert sh.report()["complete"]


def test_the_command_outlives_a_killed_opcontrol(sh):
    with running(sh, *PROFILE, *WAIT) as process:
        process.kill()
        assert process.communicate(b"alive", TIMEOUT)[0] == b"alive"


def test_a_terminal_gets_a_status_line_and_ctrl_c_finishes_the_recording(sh):
    master, terminal = pty.openpty()
    argv = ["setsid", "--ctty", "env", "--default-signal", "TERM=xterm", *PROFILE, "--", "sleep",
            str(TIMEOUT)]
    with subprocess.Popen(argv, cwd=sh.directory, env=sh.env, stdin=terminal,
                          stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b" lost, " not in shown:
            shown += os.read(master, 4096)
        os.write(master, b"\x03")
        assert process.wait(TIMEOUT) == 128 + signal.SIGINT
    os.close(master)
    assert sh.report()["complete"]


def test_pid_is_followed_until_it_ends(sh):
    script = 'echo ready; until [ -n "$(ls oprofile_data/samples/current)" ]; do sleep 0.1; done ' \
             '2>/dev/null; sleep 0.5; exec "$0" 8000'
    with running(sh, "timeout", str(TIMEOUT), "sh", "-c", "echo $$ >pid; " + script,
                 program("faults")):
        sh.run(*PROFILE, "--pid", (sh.directory / "pid").read_text().strip())
    assert sh.report()["events"][0]["estimate"] >= 8000


@pytest.mark.parametrize("attempt", range(4))
def test_pid_attaches_to_a_process_that_keeps_forking(sh, attempt):
    script = "echo $$ >pid; echo ready; " \
             "until [ -e oprofile_data/samples/current ]; do env true; done; sleep 0.2"
    with running(sh, "taskset", "-c", str(min(os.sched_getaffinity(0))), "sh", "-c",
                 script) as process:
        try:
            sh.run(*PROFILE, "--counters=2", "--event=cpu-clock,task-clock,faults,major-faults",
                   "--pid", (sh.directory / "pid").read_text().strip())
        finally:
            process.kill()
    assert len(sh.report()["events"]) == 5


def test_the_command_finishes_when_recording_fails(sh):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    result = sh.run(*PROFILE, "--", "sh", "-c", '"$0" 40000; sleep 1.5; echo finished',
                    program("faults"), status=1, preexec_fn=small_files)
    assert result.stdout.endswith("finished\n")
    assert "too large" in result.stderr
