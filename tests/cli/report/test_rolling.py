# SPDX-License-Identifier: GPL-2.0-or-later
"""Windows of a session that is kept in segments, of which the oldest have been dropped."""

import time

import pytest
from pytest import approx

from harness import BUILD
from run_bytes import CHUNK, DESCRIPTION, HEADER, HEADER_SIZE, block, join, stored_blocks
from segments import repeat_run
from sessions import make_session

SECOND = 10**9
HOUR = 3600 * SECOND
START = 1700000000 * SECOND  # of a run, unless it is "later"
PER_SECOND = 10**6
STEADY = [("event", "x", 1000, -1), ("image", "/bin/app"), ("symbol", "f", 1000)]


def roll(sh, kept, origin=START, statements=()):
    """Segments of a second."""
    make_session(sh, [("slices", 1000), *STEADY, *statements])
    return repeat_run(sh.directory / "oprofile_data/samples/current", origin, SECOND, kept)


def total(report):
    return report["events"][0]["estimate"]


def damage_chunks(path, which):
    blocks = [bytearray(one) for one in stored_blocks(path.read_bytes())]
    for chunk in [one for one in blocks if HEADER.unpack_from(one)[2] == CHUNK][which]:
        chunk[HEADER_SIZE + 10] ^= 1
    path.write_bytes(b"".join(blocks))


@pytest.mark.parametrize("window, runs", [
    ("now-1h", 1), ("now-2h..now-1h", 2), ("now-2h-now-1h", 2), ("now-3h..now", 7),
    ("..now-1h", 6), ("now-2h..", 3), ("now-1h,now-3h..now-2h", 5)])
def test_times_before_now(sh, window, runs):
    for hours_ago, rate in [(2.5, 4000), (1.5, 2000), (0.5, 1000)]:
        later = time.time_ns() - int(hours_ago * HOUR) - START
        make_session(sh, [("later", later), *STEADY[:2], ("symbol", "f", rate)])

    assert total(sh.report(f"time:{window}")) == runs * 100000


@pytest.mark.parametrize("window, message", [
    ("now-1h..now-2h", "does not end after"), ("now", "does not end after"),
    ("now-1h..5", "different kinds"), ("now+1h", "no window"), ("1...2", "no window"),
    ("now-1s", "matches nothing")])
def test_bad_times_before_now(sh, window, message):
    make_session(sh, STEADY)

    assert message in sh.refused("opreport", f"time:{window}")


def test_offsets_outlast_dropping_and_windows_span_segments(sh):
    roll(sh, range(5, 10), statements=[("mark", "event", SECOND // 2, 1, 1, "tick")])
    report = sh.report("time:5.5-8.25")

    assert (total(report), report["warnings"]) == (2.75 * PER_SECOND, [])
    assert sh.report("--marks")["marks"][0]["time_ns"] == 5.5 * SECOND


def test_a_window_into_dropped_time_says_so(sh):
    roll(sh, range(5, 10))
    report = sh.report("time:3-6")
    [warning], [window] = report["warnings"], report["window"]

    assert "dropped" in warning and "time:3-5 " in warning
    assert (total(report), window["start_ns"]) == (PER_SECOND, 5 * SECOND)
    assert "dropped" in sh.refused("opreport", "time:1-2")


def test_time_before_the_session_began_was_not_dropped(sh):
    roll(sh, range(3), origin=time.time_ns() - HOUR)
    report = sh.report("time:now-2h")

    assert (total(report), report["warnings"]) == (3 * PER_SECOND, [])


def test_a_missing_segment_is_not_taken_for_recorded(sh):
    roll(sh, [0, 1, 4, 5])

    assert "matches nothing" in sh.refused("opreport", "time:2.5-3.5")


def test_segments_outside_the_window_are_not_read(sh):
    runs = roll(sh, range(6))
    for run in runs[:2] + runs[3:5]:
        damage_chunks(run, slice(None))
    report = sh.report("time:2-3")

    assert (total(report), report["warnings"], report["complete"]) == (PER_SECOND, [], True)
    assert not sh.report("time:2-4")["complete"]


def test_the_latest_seconds_need_no_older_segment(sh):
    origin = time.time_ns() - 5 * HOUR
    make_session(sh, [("slices", 1000), *STEADY])
    runs = repeat_run(sh.directory / "oprofile_data/samples/current", origin, HOUR, range(5))
    runs[0].write_bytes(join([block(DESCRIPTION, b"{}")], version=9))

    assert total(sh.report("time:now-90m")) == PER_SECOND
    assert "format version 9" in sh.refused("opreport", "time:now-6h")


def test_a_ruined_segment_does_not_taint_later_windows(sh):
    roll(sh, range(4))[1].write_bytes(b"")

    assert sh.report("time:2-4")["complete"] and not sh.report("time:1-4")["complete"]


def test_chunks_before_the_window_are_not_read(sh):
    """20 s, in a chunk for each."""
    sh.run(BUILD / "bin" / "synthesize", "oprofile_data", 40000, 10, 2, 2, 0, 1, 4, 2, 10)
    whole = sh.report("time:15.5-17.5")
    damage_chunks(next(sh.directory.rglob("*.opmux")), slice(1, 8))

    assert sum(event["samples"] for event in whole["events"]) == approx(4000, abs=4)
    assert sh.report("time:15.5-17.5") == whole
    assert any("is damaged" in warning for warning in sh.report("time:5-10")["warnings"])
