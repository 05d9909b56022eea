# SPDX-License-Identifier: GPL-2.0-or-later
"""opcontrol --repeat, and what --diff makes of repeated runs and of single ones."""

import random

import pytest
from pytest import approx

from harness import program
from replays import play, write_rows
from reports import on_terminal, text
from reruns import percent_failing, take_runs
from sessions import make_session

APP = ("image", "/bin/app")


def add_runs(sh, name, *runs, event="x", more=()):
    """Each run is the exact counts of its functions."""
    count, kind = (1000, "clock") if event == "cpu-clock" else (1, "software")
    for counts in runs:
        make_session(sh, [("event", event, count, -1), ("kind", kind), ("slices", 1), *more, APP,
                          *(("symbol", f"f{i}", n) for i, n in enumerate(counts))], name)


def rows(report):
    return {row["symbol"]: row for row in report["findings"] + report["others"]}


def gate(sh, status):
    return sh.run("opreport", "--diff", "--fail-over=2", status=status).stderr


def test_the_interval_is_welchs(sh):
    add_runs(sh, "previous", *([n] for n in (970, 990, 1000, 1000, 1010, 1030)))
    add_runs(sh, "current", *([n] for n in (1170, 1190, 1200, 1200, 1210, 1230)))
    total = rows(sh.report("--diff"))[None]

    # Student's t for 10 degrees of freedom, passed by 0.8%, is 3.301; both variances are 400.
    assert (total["before"], total["after"]) == (1000, 1200)
    assert total["change"]["high"] - 200 == approx(3.301 * (800 / 6) ** 0.5, rel=0.01)
    for limit, status in (17, 2), (18, 0):  # the 95% interval begins at 17.2%
        sh.run("opreport", "--diff", f"--fail-over={limit}", status=status)


@pytest.mark.parametrize("runs", [1, 2, 12])
def test_means_are_compared_whatever_the_numbers_of_runs(sh, runs):
    add_runs(sh, "previous", *([1000 + 50 * (i % 3 - 1), 500] for i in range(6)))
    add_runs(sh, "current", *[[1030, 900]] * runs)
    report = sh.report("--diff")

    assert (report["before"]["runs"], report["after"]["runs"], report["warnings"]) == (6, runs, [])
    assert [rows(report)[name]["verdict"] for name in ("f0", "f1")] == ["noise", "increase"]
    assert "x in f1 (app): +80.0%" in gate(sh, 2)
    assert "(mean of 6 runs)" in text(sh, "--diff")


def test_a_run_without_the_function_counts_as_none_of_it(sh):
    add_runs(sh, "previous", *[[1000, 10]] * 4)
    add_runs(sh, "current", *[[1000, 901], [1000]] * 2)

    for report in sh.report("--diff"), sh.report("--diff", "--include-symbols=f1"):
        assert (rows(report)["f1"]["after"], rows(report)["f1"]["verdict"]) == (450.5, "noise")


def test_runs_that_are_no_reruns_are_added_up(sh):
    add_runs(sh, "previous", [100], [100])
    add_runs(sh, "current", [100])
    add_runs(sh, "current", [100], more=[("system",)])

    assert rows(sh.report("--diff"))[None]["after"] == 200


@pytest.mark.parametrize("event, before, after, status", [
    ("cpu-migrations", 2, 9, 0), ("major-faults", 0, 1, 0), ("context-switches", 40, 400, 0),
    ("cpu-clock", 10 ** 8, 14 * 10 ** 7, 0), ("cpu-clock", 10 ** 8, 2 * 10 ** 8, 2),
    ("page-faults", 60, 66, 0), ("page-faults", 5000, 6500, 2), ("context-switches", 40, 9000, 2)])
def test_single_runs_fail_only_on_more_than_a_rerun_could_show(sh, event, before, after, status):
    add_runs(sh, "previous", [before], event=event)
    add_runs(sh, "current", [after], event=event)

    assert (f"a rerun could show for {event}; " in gate(sh, status)) == (not status)


def test_sessions_are_operands(sh):
    for name, count in ("old", 1), ("previous", 2), ("current", 3):
        add_runs(sh, name, [count])
    for words, counts in [("", (2, 3)), ("event:x", (2, 3)), ("old previous", (1, 2)),
                          ("session:current old event:x", (3, 1)), ("old oprofile_data", (1, 3)),
                          ("--session-dir=oprofile_data old current", (1, 3))]:
        total = rows(sh.report("--diff", *words.split()))[None]

        assert (total["before"], total["after"]) == counts
    assert "two sides" in sh.refused("opreport", "--diff", "old", "event:x")


@pytest.mark.parametrize("width", [80, 120])
def test_32_events_fit_a_terminal(sh, width):
    for name, rate in ("previous", 10 ** 10), ("current", 3 * 10 ** 10):
        make_session(sh, [*(("event", f"{'long_' * 9}{i}", 10 ** 10, i % 2) for i in range(32)),
                          APP, ("symbol", "f" * 200, *[rate] * 32)], name)
    lines = on_terminal(sh, width, "--diff", "-l")

    assert len(lines) > 64 and max(map(len, lines)) <= width


def test_replays_that_vary_by_8_percent(sh, tmp_path):
    generator, directory, trace = random.Random(1), tmp_path / "pool", tmp_path / "trace"

    def record(work):
        steps = round(generator.gauss(200 * work, 16 * work))
        write_rows(trace, [["step", "function", "ns", "a", "b"], *(
            [str(step), f"f{i}", "10000", *(str(generator.randrange(2000 // i)) for _ in "ab")]
            for step in range(steps) for i in range(1, 21))])
        play(trace, generator.randrange(1 << 30), ["--counters=1", "--count=500"], directory)
        return take_runs(directory)[0]

    same, worse = [record(1) for _ in range(64)], [record(1.3) for _ in range(40)]

    assert percent_failing(directory, same, same, 100) <= 1
    assert percent_failing(directory, same, same, 100, runs=(8, 2)) <= 1
    assert percent_failing(directory, same, worse, 100) >= 95


def test_repeat_records_into_one_session(sh):
    for runs, faults in (3, 2000), (4, 8000):
        sh.record(["--event=page-faults", f"--repeat={runs}"], program("faults"), faults, "plain")
    report = sh.report("--diff")

    assert (report["before"]["runs"], report["after"]["runs"]) == (3, 4)
    assert rows(report)[None]["change"]["estimate"] == approx(6000, rel=0.1)
    gate(sh, 2)


@pytest.mark.parametrize("ending, status, cause", [
    ("exit 7", 7, "failed"), ("{ trap '' TERM; kill $PPID; }", 0, "was interrupted")])
def test_repeating_stops_early_and_keeps_its_runs(sh, tmp_path, ending, status, cause):
    script = f"echo >> tally; [ $(wc -l < tally) -lt 2 ] || {ending}"
    said = sh.run("opcontrol", "--event=page-faults", "--repeat=5", "--", "sh", "-c", script,
                  status=status).stderr

    assert f"run 2 of 5 {cause}" in said
    assert len(list(tmp_path.glob("oprofile_data/samples/current/*"))) == 2


@pytest.mark.parametrize("words", ["--repeat=0 -- true", "--repeat=x -- true", "--repeat=2",
                                   "--repeat=1001 -- true", "--repeat=2 --pid=1"])
def test_bad_repeats_are_refused(sh, words):
    assert "--repeat" in sh.refused("opcontrol", *words.split())
