# SPDX-License-Identifier: GPL-2.0-or-later
"""--timeline and time:, on sessions whose contents are known exactly."""

import re
from datetime import datetime

import pytest
from pytest import approx

from replays import Trace
from reports import on_terminal, records, text
from sessions import make_session
from stretches import score_stretches

MS, SECOND = 10**6, 10**9
DAY = 86400 * SECOND
START = 1700000000  # of a run, unless it is "later"
CENTRAL_EUROPE = "CET-1CEST,M3.5.0,M10.5.0/3"
APP = ("image", "/bin/app")
STEADY = [("event", "x", 100, -1), APP, ("symbol", "f", 1000)]

# Three events rotate and one is always on. For 50 ms of 300, "a" and "on" are six times as busy.
SPIKE = [*(("event", name, 100, index) for index, name in enumerate("abc")),
         ("event", "on", 100, -1), ("slices", 300), APP, ("symbol", "calm", *[1000] * 4),
         ("task", 1, 2, 0), APP, ("during", 100, 149), ("symbol", "spike", 5000, 0, 0, 5000)]


@pytest.fixture(autouse=True)
def zone(sh):
    sh.env.update(TZ=CENTRAL_EUROPE, LC_ALL="C")


def run_at(sh, when, rate=1000, directory="oprofile_data"):
    """A run of 100 ms."""
    later = (int(datetime.fromisoformat(when).timestamp()) - START) * SECOND
    make_session(sh, [("later", later), *STEADY[:2], ("symbol", "f", rate)], directory=directory)


def bins(sh, step, *argv):
    return sh.report(f"--timeline={step}", *argv)["timeline"]["bins"]


def series(found, key="estimate", column=0):
    return [one["events"][column][key] for one in found]


def total(sh, *argv):
    return sh.report("--summary", *argv)["events"][0]["estimate"]


def test_a_spike_stands_in_its_own_bin(sh):
    make_session(sh, SPIKE)
    found = bins(sh, "50ms", "--metric=ratio=a/b")

    assert [one["start_ns"] for one in found] == list(range(0, 300 * MS, 50 * MS))
    assert series(found) == series(found, column=3) == [50000] * 2 + [300000] + [50000] * 3
    assert series(found, "per_second", 1) == approx([1e6] * 6)
    assert all(series(found, "exact", 3)) and not any(series(found, "exact"))
    assert found[2]["metrics"][0]["estimate"] == approx(6)
    assert found[2]["time"] == "2023-11-14T23:13:20.100000+01:00"


def test_the_automatic_step_is_round_and_holds_several_rotations(sh):
    make_session(sh, SPIKE)
    make_session(sh, [("slices", 5000), *STEADY], directory="long")

    assert sh.report("--timeline", "event:a")["timeline"]["step_ns"] == 20 * MS
    assert sh.report("--timeline", "--session-dir=long")["timeline"]["step_ns"] == 100 * MS


def test_slices_that_straddle_bins_are_shared_out_and_not_exact(sh):
    make_session(sh, STEADY)
    found = bins(sh, "2500us")

    assert series(found) == [2500] * 40 and not any(series(found, "exact"))
    assert (series(found, "low")[0], series(found, "high")[0]) == (2000, 3000)


def test_samples_give_the_bins_of_a_thread_without_jags(sh):
    make_session(sh, SPIKE)

    assert series(bins(sh, "50ms", "tid:2")) == approx([0, 0, 250000, 0, 0, 0])
    assert series(bins(sh, "10ms", "tid:1"), column=1) == approx([10000] * 30)


def test_a_bin_without_a_turn_is_not_measured(sh):
    make_session(sh, SPIKE)

    assert series(bins(sh, "1ms", "time:-6ms")) == [1000, None, None] * 2
    assert records(sh, "--timeline=1ms", "time:-6ms", "event:a")[1]["per_second"] == ""
    assert "not measured" in text(sh, "--timeline=1ms", "time:-6ms")


def test_the_peak_of_an_event_that_never_happened_is_zero(sh):
    make_session(sh, [*STEADY, ("event", "never", 100, -1)])

    assert re.search(r"^never +0 ", text(sh, "--timeline"), re.M)


def test_a_blind_lane_does_not_make_a_bin_low(sh):
    events = [("event", "x", 100, 0), ("event", "y", 100, 1), APP]
    make_session(sh, [*events, ("symbol", "f", 1000, 1)], directory="a")
    make_session(sh, [("later", MS), *events, ("symbol", "f", 9000, 1)], directory="b")
    both = ["--session-dir=a", "--session-dir=b", "time:1ms-9ms"]
    found = bins(sh, "1ms", *both)

    assert series(found) == [10000] * 8 and all(series(found, "patchy"))
    assert "10.0M*" in text(sh, "--timeline=1ms", *both)


def test_a_run_without_the_event_leaves_a_bin_patchy(sh):
    make_session(sh, STEADY)
    make_session(sh, [("later", 100 * MS), ("event", "y", 100, -1), *STEADY[1:]])
    [x] = series(bins(sh, "1s"), "patchy")

    assert x and series(bins(sh, "1s"), "high")[0] >= 200000
    assert series(bins(sh, "100ms")) == [100000, None]


def test_gaps_have_no_bins_and_directories_add_up_by_the_wall_clock(sh):
    make_session(sh, [("later", 400 * DAY), *STEADY], directory="a")
    make_session(sh, [("later", 50 * MS), *STEADY], directory="a")
    make_session(sh, STEADY, directory="b")
    both = ["--session-dir=a", "--session-dir=b"]
    found = bins(sh, "50ms", *both)

    assert [one["start_ns"] for one in found] == [0, 50 * MS, 100 * MS, 400 * DAY,
                                                  400 * DAY + 50 * MS]
    assert series(found, "per_second") == approx([1e6, 2e6, 1e6, 1e6, 1e6])
    assert [one["recorded_ns"] for one in bins(sh, "1h", *both)] == [150 * MS, 100 * MS]
    assert "\n...\n" in text(sh, "--timeline", *both)


def test_text_shows_the_spike_and_its_rows_can_be_pasted(sh):
    make_session(sh, SPIKE)
    report = text(sh, "--timeline=50ms")
    window, clock = re.search(r"^(time:\S+) +(\S+) +6\.00M", report, re.M).groups()

    assert re.search(rf"^a +6\.00M +{window} +\.\.#\.\.\.$", report, re.M)
    assert total(sh, window) == 300000
    assert total(sh, f"time:{clock}-") == approx(450000, rel=0.02)
    assert re.search(r"6\.00M +5\.95M-6\.05M", text(sh, "--timeline=50ms", "--intervals"))


def test_32_events_fit_a_terminal(sh):
    make_session(sh, [*(("event", f"a-rather-long-name-{i}", 1000, i // 4) for i in range(32)),
                      ("slices", 2000), APP, ("symbol", "f", *range(100, 132))])
    lines = on_terminal(sh, 80, "--timeline")

    assert max(map(len, lines)) <= 80
    assert sum(line.count("131k") for line in lines) == 1 + 40


def test_a_window_selects_totals_functions_and_elapsed_time(sh):
    make_session(sh, SPIKE)
    report = sh.report("-l", "time:100ms-150ms", "event:on")

    assert (report["events"][0]["estimate"], report["events"][0]["exact"]) == (300000, True)
    assert [(row["symbol"], row["events"][0]["estimate"]) for row in report["symbols"]] == [
        ("spike", 250000), ("calm", 50000)]
    assert report["elapsed_ns"] == 50 * MS
    assert [(one["start_ns"], one["end_ns"]) for one in report["window"]] == [(100 * MS, 150 * MS)]


@pytest.mark.parametrize("window, ms", [
    ("0.01-0.03", 20), ("-10ms", 10), ("80ms-", 20), ("0-1h30m", 100), ("-10ms,5ms-20ms,90ms-", 30),
    ("23:13-23:14", 100), ("23:13:20.05-00:10", 50), ("23:13:20.06-", 40), ("23:00-", 100),
    ("-23:13:20.01", 10), ("2023-11-14T23:13:20.07-2023-11-15T00:10", 30), ("2023-11-14-", 100),
    ("2023-11-13T23:50-23:13:20.02", 20)])
def test_ways_to_write_a_window(sh, window, ms):
    make_session(sh, STEADY)
    report = sh.report(f"time:{window}")

    assert (report["events"][0]["estimate"], report["elapsed_ns"]) == (1000 * ms, ms * MS)


def test_a_window_that_cuts_slices_allows_for_either_side(sh):
    make_session(sh, [("system",), ("separate", 8), *STEADY])
    report = sh.report("time:10.25ms-11.75ms")

    for event in report["events"][0], report["parts"][0]["events"][0]:
        assert [event[key] for key in ("low", "estimate", "high", "exact")] == [
            0, 1500, 2000, False]
    assert "window is short" in report["events"][0]["warnings"][0]
    assert sh.report("time:10.6ms-12.4ms")["events"][0]["samples"] == 10


def test_runs_outside_the_window_count_for_nothing_but_the_origin(sh):
    make_session(sh, [("event", "old", 100, -1), *STEADY[1:], ("lost", 5)])
    make_session(sh, [("later", DAY), *STEADY])
    report = sh.report("time:1d-")

    assert [(event["name"], event["warnings"]) for event in report["events"]] == [("x", [])]
    assert (report["warnings"], report["window"][0]["start_ns"]) == ([], DAY)


def test_samples_of_later_chunks_are_found(sh):
    make_session(sh, [("slices", 70000), *STEADY[:2], ("during", 69000, 69009),
                      ("symbol", "f", 100)])

    assert sh.report("time:69-")["events"][0]["samples"] == 10


@pytest.mark.parametrize("window", ["02:10-02:25", "02:15-", "-02:16"])
@pytest.mark.parametrize("first, second", [
    ("2026-12-24T02:14:00+01:00", "2026-12-25T02:17:00+01:00"),
    ("2026-10-25T02:14:00+02:00", "2026-10-25T02:17:00+01:00")], ids=["days", "summer time ends"])
def test_a_clock_time_that_occurs_twice_is_refused(sh, first, second, window):
    run_at(sh, first)
    run_at(sh, first.replace("02:14", "02:18"), 2000)
    run_at(sh, second, 4000)
    run_at(sh, second.replace("02:17", "02:13"), 8000)
    error = sh.refused("opreport", f"time:{window}")
    choices = re.findall(r"time:[\d.-]+(?= \()", error)

    assert "more than once" in error
    assert len({total(sh, choice) for choice in choices}) == 2


def test_clock_times_around_changes_of_the_clock(sh):
    run_at(sh, "2026-03-29T01:59:00+01:00", 1)
    run_at(sh, "2026-03-29T03:01:00+02:00", 2)
    run_at(sh, "2026-10-25T02:30:00+01:00", 4)

    assert total(sh, "time:01:30-02:20") == 100
    assert total(sh, "time:03:00-03:02") == 200
    assert total(sh, "time:02:25-02:35") == 400
    assert total(sh, "time:2026-03-28T23:00-03:05") == 300


def test_phases_and_marks_follow_the_window(sh):
    spans = [(0, 10), (15, 35), (40, 44), (70, 90)]
    make_session(sh, [*STEADY, *(("mark", kind, ms * MS, 1, 1, "work") for span in spans
                                 for kind, ms in zip(("begin", "end"), span))])
    [phase] = sh.report("--phases", "time:30ms-50ms")["phases"]

    assert (phase["count"], phase["total_ns"], phase["max_ns"]) == (2, 9 * MS, 20 * MS)
    assert phase["events"][0]["estimate"] == total(sh, "phase:work", "time:30ms-50ms") == 9000
    assert [mark["time_ns"] // MS for mark in sh.report("--marks", "time:30ms-50ms")["marks"]] == [
        35, 40, 44]
    assert "in that time" in sh.refused("opreport", "phase:work", "time:50ms-60ms")
    assert "in that time" in sh.run("opreport", "--phases", "time:50ms-60ms").stderr


@pytest.mark.parametrize("argv", [[], ["--summary"], ["--timeline"], ["--marks"], ["--format=csv"]])
def test_reports_say_which_window_they_show(sh, argv):
    make_session(sh, STEADY)
    result = sh.run("opreport", "time:10ms-", *argv)

    assert (result.stdout + result.stderr).count(
        "Showing only time:0.01-0.1 (2023-11-14T23:13:20.010-23:13:20.100)") == 1


@pytest.mark.parametrize("argv, message", [
    (["time:5-6"], "choose from are: time:0-0.1 (2023-11-14T23:13:20.000-"),
    (["time:0-1,02:00-03:00"], '"time:02:00-03:00" matches nothing'),
    *(([f"time:{bad}"], "no window") for bad in [
        "", "-", "5", "1-2-3", "1x-2", "1e3-", "25:00-26:00", "2026-02-30-", "9999999d-", "1-2,"]),
    (["time:3-1"], "does not end after"), (["time:02:10-02:10"], "does not end after"),
    (["time:1-2m"], "unit"), (["time:02:10-5m"], "different kinds"),
    (["--timeline=0"], "bad --timeline"), (["--timeline=soon"], "bad --timeline"),
    (["--timeline=1us"], "100000 bins"), (["--timeline", "-r"], "time:FROM-TO"),
    (["--timeline", "--summary"], "different reports")])
def test_bad_input(sh, argv, message):
    make_session(sh, STEADY)

    assert message in sh.refused("opreport", *argv)


def test_intervals_hold_the_truth_of_a_replayed_trace():
    scores = score_stretches(Trace("bzip2"), range(4), ["auto"], nr_windows=5)

    assert scores["auto"].coverage >= 88 and scores["windows"].coverage >= 85
    assert scores["auto, summed"].error < 3
