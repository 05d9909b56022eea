# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings stay until they are pruned, and opreport --sessions lists them."""

import csv
import os
import time
from datetime import datetime

import pytest

from sessions import TWO_EVENTS, make_session

RUN = "run-000001.opmux"
MIB = 1 << 20


def record(sh, *words):
    return sh.record(["--event=page-faults", "--event=context-switches"], "true", *words)


def samples(sh):
    return sh.directory / "oprofile_data" / "samples"


def sessions(sh):
    return sh.report("--sessions")["sessions"]


def names(sh):
    return [session["name"] for session in sessions(sh)]


def test_every_recording_stays_under_its_time(sh):
    before, contents = time.time(), []
    for number in range(5):
        record(sh, number)
        contents.append((samples(sh) / "current" / RUN).read_bytes())

    listed = sessions(sh)
    assert [session["command"] for session in listed] == [f"true {n}" for n in range(5)]
    assert [session["old"] for session in listed] == [True, True, True, False, False]
    assert names(sh)[3:] == ["previous", "current"]
    for session, content in zip(listed, contents):
        assert (samples(sh) / session["name"] / RUN).read_bytes() == content
        assert (session["bytes"], session["state"]) == (len(content), "complete")
        assert session["events"] == ["page-faults", "context-switches"]
    for session in listed[:3]:
        named = datetime.strptime(session["name"], "%Y-%m-%dT%H-%M-%S.%f%z").timestamp()
        assert named == pytest.approx(datetime.fromisoformat(session["date"]).timestamp(), abs=.01)
        assert before - 1 < named < time.time()
        assert sh.report(f"session:{session['name']}")["complete"]


def test_recordings_of_the_same_moment_both_stay(sh):
    for _ in range(3):
        make_session(sh, TWO_EVENTS, "previous")
        make_session(sh, TWO_EVENTS)
        record(sh)
        sh.run("opcontrol", "--prune=current,previous")
    assert [session["old"] for session in sessions(sh)] == [True] * 3


def test_the_formats_agree(sh):
    record(sh, 'a,"b"')
    (session,) = sessions(sh)
    (row,) = csv.DictReader(sh.run("opreport", "--sessions", "--format=csv").stdout.splitlines())
    assert row == {**{key: str(value) for key, value in session.items()},
                   "events": "page-faults,context-switches", "old": "false"}
    line = sh.run("opreport", "--sessions").stdout.splitlines()[1]
    assert line.startswith("current") and line.endswith(session["command"])
    assert session["date"][:19].replace("T", " ") in line and row["events"] in line


@pytest.mark.parametrize("spoil", [
    lambda data: data[:-10], lambda data: data[:-60] + bytes(20) + data[-40:], lambda data: b"x"])
def test_a_damaged_recording_is_kept_and_listed_as_such(sh, spoil):
    record(sh)
    run = samples(sh) / "current" / RUN
    run.write_bytes(spoil(run.read_bytes()))
    record(sh)
    record(sh)
    assert [(session["state"], session["old"]) for session in sessions(sh)] == [
        ("damaged", True), ("complete", False), ("complete", False)]


def test_a_live_recording_is_listed_and_not_pruned(sh):
    for _ in range(2):
        record(sh)
    script = "opreport --sessions; opcontrol --prune && ! opcontrol --prune=current"
    assert " recording " in sh.record(["--event=page-faults"], "sh", "-c", script).stdout
    assert names(sh) == ["previous", "current"]


@pytest.mark.parametrize("option", ["--prune", "--prune=*"])
def test_pruning_spares_what_has_a_name_unless_that_is_given(sh, option):
    record(sh)
    sh.run("opcontrol", "--save=kept", "--session-dir=oprofile_data")
    for _ in range(4):
        record(sh)
    assert "Removed 2 sessions" in sh.run("opcontrol", option, "--session-dir=oprofile_data").stdout
    assert names(sh) == ["kept", "previous", "current"]
    sh.run("opcontrol", "--prune=kept,previous")
    assert names(sh) == ["current"]


def test_a_mistake_removes_nothing(sh):
    for _ in range(3):
        record(sh)
    before = names(sh)
    assert "typo" in sh.refused("opcontrol", f"--prune={before[0]},typo")
    assert "names no session" in sh.refused("opcontrol", "--prune=")
    assert "names no session" in sh.refused("opcontrol", "--prune", "")
    assert "names no session" in sh.refused("opcontrol", "--prune=../samples/current")
    assert "pruned" in sh.refused(
        "opcontrol", "--save=2020-01-01T00-00-00.000Z", "--session-dir=oprofile_data")
    assert names(sh) == before


def test_growth_is_mentioned_once_and_only_if_it_is_there(sh):
    def retire(size):
        os.truncate(samples(sh) / "previous" / RUN, size)
        return [line for line in record(sh).stderr.splitlines() if "--prune" in line]

    record(sh)
    record(sh)
    assert not retire(200 * MIB)
    (line,) = retire(100 * MIB)
    assert "2 sessions (300 MiB)" in line
    assert not retire(MIB)
    sh.run("sh", "-c", "rm -r oprofile_data/samples/2*")
    assert not retire(250 * MIB)


@pytest.mark.parametrize("word", ["-l", "--diff", "event:a", "--format=html", "--merge=cpu"])
def test_the_list_refuses_what_it_would_ignore(sh, word):
    line = sh.refused("opreport", "--sessions", word)
    assert "--sessions takes only" in line or "cannot show --sessions" in line
