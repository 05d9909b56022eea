# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs of many threads, which the perf engine follows with events of whole CPUs."""

import contextlib
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from harness import program
from privileges import IS_ROOT

IN_STEP = program("in_step")
ROUNDS, PARSE, RENDER = 6000, 60, 20
ROTATING = ["--engine=perf", "--counters=1", "--event=page-faults,minor-faults"]

# Starts sleeping threads, says so, waits for a line or the end of its input, and runs a command.
CROWD = """
import subprocess, sys, threading, time
threading.stack_size(1 << 16)
for _ in range(int(sys.argv[1])):
    threading.Thread(target=time.sleep, args=[100], daemon=True).start()
print(flush=True)
sys.stdin.readline()
time.sleep(0.2)
subprocess.run(sys.argv[2:], check=True)
"""

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="counting whole CPUs needs root")


def crowd(threads, *command):
    return [sys.executable, "-c", CROWD, str(threads), *map(str, command)]


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def bystander():
    return running(IN_STEP, "loop", 10**9, 1, 100)


def faults_in(sh, symbol):
    [row] = [row for row in sh.report("-l")["symbols"] if row["symbol"] == symbol]
    return [cell["estimate"] for cell in row["events"]]


def test_a_crowded_command_is_counted_and_no_bystander(sh):
    with bystander():
        sh.record(ROTATING, "sh", "-c", 'exec "$@" </dev/null', "sh",
                  *crowd(1000, IN_STEP, "loop", ROUNDS, PARSE, RENDER))
    assert faults_in(sh, "parse") == approx([ROUNDS * PARSE] * 2, rel=0.2)
    assert faults_in(sh, "render") == approx([ROUNDS * RENDER] * 2, rel=0.2)


@pytest.mark.parametrize("mode", ["loop", "threads"])
def test_attaching_to_2000_threads_takes_few_descriptors(sh, mode):
    command = crowd(2000, IN_STEP, mode, ROUNDS, PARSE, RENDER)
    with bystander(), running(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        # The line goes out once the recorder has made its run.
        script = ('(until ls oprofile_data/*/* >/dev/null 2>&1; do sleep 0.05; done; sleep 0.5; '
                  f'echo >/proc/{target.pid}/fd/0) & ulimit -n 1024; exec opcontrol "$@"')
        sh.run("sh", "-c", script, "sh", "--engine=perf", "--event=page-faults",
               f"--pid={target.pid}")
    [event] = sh.report()["events"]
    assert ROUNDS * (PARSE + RENDER) <= event["counted"] <= 1.1 * ROUNDS * (PARSE + RENDER)
    assert faults_in(sh, "render") == approx([ROUNDS * RENDER], rel=0.2)


def test_a_clock_that_the_kernel_would_throttle_is_slowed(sh):
    if int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()) > 100_000:
        pytest.skip("this kernel allows any count")
    said = sh.record(["--engine=perf", "--event=cpu-clock:10000"], IN_STEP, "loop", 500, 50, 50)
    [event] = sh.report()["events"]
    assert "count was raised" in said.stderr
    assert event["samples"] < event["estimate"] / 15_000
