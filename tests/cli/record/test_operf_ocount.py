# SPDX-License-Identifier: GPL-2.0-or-later
"""operf and ocount, on workloads whose counts are known."""

import contextlib
import json
import os
import signal
import subprocess

import pytest

from harness import TIMEOUT, program

FAULTS = program("faults")
COUNT = ("ocount", "-b", "-f", "out")


def rows(sh):
    return [line.split(",") for line in (sh.directory / "out").read_text().splitlines()]


@contextlib.contextmanager
def started(sh, *argv, **options):
    with subprocess.Popen(argv, cwd=sh.directory, env=sh.env, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_operf_retires_or_appends(sh):
    for options, runs in ([], 1), (["-a"], 2), (["-gl"], 1):
        said = sh.run("operf", *options, "-e", "page-faults:100", FAULTS, 20000).stderr
        assert "operf: Profiler started\n" in said and "\nProfiling done.\n" in said
        assert sh.report()["events"][0]["estimate"] == pytest.approx(20000 * runs, rel=0.05)


def test_sigint_ends_operf_in_the_background_of_a_script(sh):
    with started(sh, "operf", "sleep", "1000", stderr=subprocess.PIPE,
                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)) as operf:
        assert "operf: Profiler started\n" in operf.stderr
        operf.send_signal(signal.SIGINT)
        assert operf.wait(TIMEOUT) == 128 + signal.SIGTERM
    assert sh.report()["complete"]


@pytest.mark.parametrize("tool", ["operf", "ocount"])
def test_the_command_keeps_its_options_and_status(sh, tool):
    sh.run(tool, "sh", "-c", "exit $#", "sh", "-h", "--", "-v", status=3)


@pytest.mark.parametrize("mode", ["plain", "threads", "forks", "exec"])
def test_a_steady_event_is_exact(sh, mode):
    sh.run(*COUNT, "-e", "page-faults::0:1", FAULTS, 20000, mode)
    [[name, count, percent, low, high]] = rows(sh)
    assert (name, percent, low, high) == ("page-faults:0:0:1", "100.00", count, count)
    assert 20000 <= int(count) < 21000
    assert not (sh.directory / "oprofile_data").exists()


@pytest.mark.parametrize("split", [["-c"], ["-i", "0.1"]])
def test_scaled_parts_add_up(sh, split):
    sh.run(*COUNT, *split, "--counters=1", "-e", "page-faults,task-clock", FAULTS, 200000,
           "migrate")
    parts = [row[-4] for row in rows(sh) if "page-faults" in row]
    assert sum(int(part) for part in parts if part.isdigit()) == pytest.approx(200000, rel=0.25)


def test_32_watchpoints(sh):
    events = ",".join(f"watch.v{n}" for n in range(32))
    truth = json.loads(sh.run(*COUNT, "-e", events, program("writes"), 40).stdout)
    assert len(rows(sh)) == 32
    for name, count, _, low, high in rows(sh):
        assert int(low) <= int(count) <= int(high)
        assert int(count) == pytest.approx(truth[name.removeprefix("watch.")]["writes"], rel=0.4)


def test_an_event_without_a_turn_is_not_measured(sh):
    text = sh.run("ocount", "--counters=1", "--mux-interval=60000", "-e",
                  "page-faults,minor-faults", FAULTS, 400).stdout
    table = [line for line in text.splitlines() if line.startswith("\t")]
    assert sum("not measured" in line for line in table) == 1
    assert "never held a counter" in text


@pytest.mark.parametrize("option", ["-p", "-r"])
def test_each_running_task_has_its_own_count(sh, option):
    script = ("sh", "-c", 'read go; exec "$@"', "sh", FAULTS)
    pipe = {"stdin": subprocess.PIPE}
    with started(sh, *script, "8000", **pipe) as a, started(sh, *script, "20000", **pipe) as b, \
            started(sh, "ocount", "-bt", "-i", "0.05", "-e", "page-faults", option,
                    f"{a.pid},{b.pid},{a.pid}", stdout=subprocess.PIPE) as ocount:
        assert ocount.stdout.readline().startswith("timestamp,")
        a.stdin.close()
        b.stdin.close()
        found = [line.split(",") for line in ocount.stdout]
        for task, truth in (a, 8000), (b, 20000):
            assert truth <= sum(int(r[2]) for r in found if r[0] == str(task.pid)) < truth + 1000


@pytest.mark.skipif(os.geteuid() != 0, reason="counting a whole CPU needs root")
def test_a_listed_cpu_is_counted_for_the_periods_asked(sh):
    cpu = str(min(os.sched_getaffinity(0)))
    sh.run(*COUNT, "-c", "-C", cpu, "-i", "0.05:3", "-e", "cpu-clock")
    assert [row[0] for row in rows(sh)] == ["timestamp", cpu] * 3


@pytest.mark.parametrize("words, cause", [
    ("", "nothing to count"),
    ("-s true", "more than one"),
    ("-t true", "already run"),
    ("-p 1,x", "bad id"),
    ("-r 2147483647", "no thread"),
    ("-i 1:0 true", "bad --time-interval"),
    ("-e page-faults:100:0:1:1 true", "no count"),
    ("./missing", "missing"),
])
def test_a_refusal_keeps_the_output_file(sh, words, cause):
    (sh.directory / "out").write_text("kept\n")
    assert cause in sh.refused(*COUNT, *words.split())
    assert rows(sh) == [["kept"]]
