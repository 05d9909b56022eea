# SPDX-License-Identifier: GPL-2.0-or-later
"""What opreport makes of a run with stacks and marks, cut at every length and changed at every
byte. Variants that lose the same blocks are the runs of one session, to save on processes.
"""

import shutil

import pytest

from harness import ROOT
from run_bytes import HEADER_SIZE, block, join, split, stored_blocks, write_session

RUN = (ROOT / "tests/fixtures/format-1-marks/samples/current/run-000001.opmux").read_bytes()
BLOCKS = list(stored_blocks(RUN))
# What each block holds: page faults, their samples, and requests.
HOLDS = {3: (386, 16, 0), 4: (0, 0, 3), 5: (240, 11, 0), 6: (0, 0, 2), 7: (120, 5, 0),
         8: (0, 0, 1)}
MIDDLE_CHUNK = 5
INCOMPLETE = "the recording is incomplete"


def write(sh, runs):
    shutil.rmtree(sh.directory / "oprofile_data", ignore_errors=True)
    write_session(sh.directory / "oprofile_data", runs)


def changed(index, offset, bits):
    stored = bytearray(BLOCKS[index])
    stored[offset] ^= bits
    return b"".join([*BLOCKS[:index], stored, *BLOCKS[index + 1:]])


def reports(sh, runs):
    write(sh, runs)
    return [sh.report("--phases", "-l"), sh.report("-c")]


def check(sh, runs, kept):
    """Each run must be named, and count as a run that has only the blocks @kept."""
    expected = reports(sh, [b"".join(BLOCKS[index] for index in kept)] * len(runs))
    found = reports(sh, runs)
    for report, same in zip(found, expected):
        named = {warning.split()[0] for warning in report.pop("warnings") if ".opmux" in warning}
        assert len(named) == len(runs) and not report["complete"]
        del same["warnings"]
        assert report == same

    faults = found[0]["events"][0]
    requests = sum(phase["count"] for phase in found[0]["phases"] if phase["name"] == "request")
    assert [faults["counted"], faults["samples"], requests] == [
        len(runs) * sum(HOLDS[index][i] for index in kept if index in HOLDS) for i in range(3)]


@pytest.mark.parametrize("index", range(1, len(BLOCKS)))
def test_a_cut_costs_only_what_follows(sh, index):
    head = b"".join(BLOCKS[:index])
    check(sh, [head + BLOCKS[index][:size] for size in range(len(BLOCKS[index]))], range(index))


@pytest.mark.parametrize("index", range(len(BLOCKS)))
def test_a_changed_byte_costs_only_its_block(sh, index):
    runs = [changed(index, offset, 1 << offset % 8) for offset in range(len(BLOCKS[index]))]
    runs += [changed(index, offset, 0xff) for offset in range(HEADER_SIZE)]
    check(sh, runs, [other for other in range(len(BLOCKS)) if other != index])


def test_a_run_without_a_description_costs_only_itself(sh):
    stumps = [RUN[:size] for size in range(len(BLOCKS[0]))]
    whole, beside = (reports(sh, runs)[0] for runs in ([RUN], [*stumps, RUN]))
    assert beside["symbols"] == whole["symbols"] and not beside["complete"]
    assert sum("is damaged" in warning for warning in beside["warnings"]) == len(stumps)

    write(sh, stumps[:1])
    assert "run-000001.opmux is damaged" in sh.refused("opreport")


@pytest.mark.parametrize("words", [
    "", "-l", "-c", "-d", "--summary", "--phases", "--marks", "--timeline", "-l time:0-2",
    "-l { } { event:* }", "--diff { } { event:* }",
    "--format=csv", "--format=trace", "--format=prometheus",
    "--format=folded event:page-faults", "--format=pprof -o out"])
def test_every_report_says_so(sh, words):
    write(sh, [changed(MIDDLE_CHUNK, 100, 1)])
    result = sh.run("opreport", *words.split())
    assert INCOMPLETE in result.stdout + result.stderr
    assert "run-000001.opmux is damaged" in result.stdout + result.stderr


@pytest.mark.parametrize("nr_blocks, command", [
    (3, "opreport"), (3, "opannotate --source"), (3, "opreport --format=folded event:task-clock"),
    (4, "opreport phase:load"), (5, "opreport time:2-3")])
def test_a_refusal_says_that_what_is_absent_may_be_lost(sh, nr_blocks, command):
    write(sh, [b"".join(BLOCKS[:nr_blocks])])
    assert INCOMPLETE in sh.run(*command.split(), status=1).stderr


def test_an_intact_run_is_not_blamed(sh):
    write(sh, [RUN])
    assert INCOMPLETE not in sh.refused("opreport", "time:5-6")


def test_a_newer_version_is_refused_by_name(sh):
    write(sh, [RUN, join((block(kind, *columns) for kind, columns in split(RUN)), version=9)])
    assert "run-000002.opmux has format version 9" in sh.refused("opreport")
