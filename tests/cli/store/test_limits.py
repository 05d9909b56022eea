# SPDX-License-Identifier: GPL-2.0-or-later
"""Crafted sessions, which claim far more than they hold, under a cap on memory and CPU time."""

import json
import resource

import pytest

from harness import ROOT, SANITIZED
from run_bytes import (CHUNK, DESCRIPTION, END, MARKS, NAMES, REMARKS, block, deltas, join, plain,
                       split, write_session)

MEMORY_CAP = 256 << 20
CPU_CAP = 20  # seconds; ends a test whose limit does not hold
RECORDED = ROOT / "tests/fixtures/format-1-marks/samples/current/run-000001.opmux"
RUN = json.loads(next(split(RECORDED.read_bytes()))[1][0])
START = RUN["start"]
MS = 1000000
BEGIN, LOSS, RESET, OTHER_TASK = 1, 4, 6, 64


def description(nr_events=2, count=1, **changes):
    events = [dict(RUN["events"][0], name=f"e{i}", count=count) for i in range(nr_events)]
    return block(DESCRIPTION, json.dumps(dict(RUN, events=events, **changes)).encode())


def slices(number, lanes=1, samples=0, start=START, length=MS):
    """Each counts 1 of event 0. The last has the samples, and the last few a lane each."""
    shapes = [plain(0, 1, 0, 0)] * (number - lanes + 1) + [plain(1, 1, 0, 0)] * (lanes - 1)
    shapes[-1] = shapes[-1][:-1] + plain(samples)
    return [plain(number) + b"".join(shapes), deltas(start, length, 0) + bytes(3 * number - 3),
            deltas(1) + bytes(number - 1), bytes(number)]


def samples(number, depth=1, tasks=1):
    """All at one address. The first few have a task each."""
    tables = plain(number * depth, tasks) + plain(1, 0, 1) * tasks + plain(1, 1, 0, 0)
    zeros = bytes(number)
    return [tables, zeros, zeros, deltas(1) + zeros[1:], plain(*range(tasks)) + zeros[tasks:],
            zeros, zeros, zeros, plain(depth - 1, 0) * number, zeros * (depth - 1)]


def chunk(number=1, nr_samples=1, depth=1, tasks=1, **options):
    return block(CHUNK, *slices(number, samples=nr_samples, **options),
                 *samples(nr_samples, depth, tasks))


def names(length):
    return block(NAMES, plain(1, 1) + b"/app\0\0\0", plain(1, 0, 1, 0), b"f" * length + b"\0")


def marks(number, kind=0, tasks=b""):
    named = kind % 16 == BEGIN
    return block(MARKS, bytes([kind]) * number, tasks, bytes(number), bytes(number * (not named)),
                 bytes(number * named), b"a\0" * named)


def write(sh, *runs):
    write_session(sh.directory / "oprofile_data", (join([*run, block(END)]) for run in runs))


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP, CPU_CAP))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def report(sh, *argv):
    return json.loads(sh.run("opreport", "--format=json", *argv, preexec_fn=cap).stdout)


def report_with(sh, blocks):
    write(sh, [description(), chunk(), *blocks])
    return report(sh, "--phases", "-l")


WITHIN = {
    "stack": lambda: chunk(depth=256),
    "name": lambda: names(16384),
    "slices": lambda: chunk(1 << 15),
    "samples": lambda: chunk(nr_samples=1 << 17),
    "lanes": lambda: chunk(8192, lanes=8192),
    "marks": lambda: marks(1 << 16),
    "time": lambda: chunk(start=2**62 - 1 - MS),
}
BEYOND = {
    "stack": (lambda: chunk(depth=257), "malformed or oversized"),
    "name": (lambda: names(16385), "malformed or oversized"),
    "slices": (lambda: chunk((1 << 15) + 1), "malformed or oversized"),
    "samples": (lambda: chunk(nr_samples=(1 << 17) + 1), "malformed or oversized"),
    "tasks": (lambda: chunk(tasks=(1 << 17) + 1), "malformed or oversized"),
    "marks": (lambda: marks((1 << 16) + 1), "malformed or oversized"),
    "lanes": (lambda: chunk(8193, lanes=8193), "8,192 lanes"),
    "late slice": (lambda: chunk(start=2**62), "146 years"),
    "long slice": (lambda: chunk(length=2**62), "146 years"),
    "late mark": (lambda: block(MARKS, b"\0", b"", deltas(2**62), b"\0", b"", b""), "146 years"),
    "size": (lambda: block(REMARKS, bytes((64 << 20) + 2), b""), "64 MiB"),
    "understated size": (lambda: (REMARKS, 2, block(REMARKS, bytes(1 << 20), b"")[2]),
                         "malformed or oversized"),
}


@pytest.mark.parametrize("what", WITHIN)
def test_at_a_limit(sh, what):
    assert report_with(sh, [WITHIN[what]()])["complete"]


@pytest.mark.parametrize("what", BEYOND)
def test_beyond_a_limit(sh, what):
    make, hint = BEYOND[what]
    result = report_with(sh, [make()])
    assert not result["complete"] and hint in str(result["warnings"])
    assert result["events"][0]["samples"] == 1


def test_the_most_compressible_run_opens(sh):
    """The writer can make such blocks, so no limit may rest on the ratio of their sizes."""
    deep = chunk(nr_samples=4096, depth=256)
    assert deep[1] > 1000 * len(deep[2])
    result = report_with(sh, [deep] * 20)
    assert result["complete"] and result["events"][0]["samples"] == 1 + 20 * 4096


def test_many_bombs(sh):
    """They hold 640 GiB, so only refusing them unopened stays within the caps."""
    result = report_with(sh, [BEYOND["size"][0]()] * 10000)
    assert not result["complete"] and result["events"][0]["counted"] == 1


@pytest.mark.parametrize("changes", [
    {"nr_events": 33}, {"command": "x" * 4097}, {"unknown": "x" * (4 << 20)}, {"start": -1},
    {"wall_start": 2**62}, {"interval_ns": 2**62}], ids=lambda changes: next(iter(changes)))
def test_absurd_description(sh, changes):
    write(sh, [description(**changes), chunk()])
    assert "is damaged" in sh.refused("opreport", preexec_fn=cap)


def test_years_on_a_timeline(sh):
    write(sh, [description(), chunk(length=2**61)])
    assert report(sh, "--timeline")["complete"]
    assert "the limit is 20000" in sh.refused("opreport", "--timeline=1ms", preexec_fn=cap)


def test_many_runs(sh):
    write(sh, *[[description(), chunk()]] * 1000)
    assert report(sh)["events"][0]["counted"] == 1000


@pytest.mark.unsanitized("it is slow there")
def test_runs_of_different_events(sh):
    write(sh, *([description(32, count), chunk()] for count in range(1, 100)))
    result = report(sh, "-l")
    assert result["complete"] and len(result["events"]) == 32 * 99


def test_runs_full_of_notes(sh):
    def notes(run):
        return block(REMARKS, b"", b"".join(b"\0note %d.%d\0" % (run, i) for i in range(1000)))

    write(sh, *([description(), chunk(), notes(run)] for run in range(100)))
    assert sum("note " in warning for warning in report(sh)["warnings"]) == 100 * 1000


@pytest.mark.parametrize("kind", [LOSS, RESET])
def test_many_marking_processes_that_end(sh, kind):
    pids = range(1, 1 << 16)
    begins = marks(len(pids), BEGIN | OTHER_TASK, b"".join(plain(pid, pid) for pid in pids))
    ends = marks(len(pids), kind | OTHER_TASK, b"".join(plain(pid, 0) for pid in pids))
    result = report_with(sh, [begins, *[ends] * 4])
    assert result["phases"][0]["unmatched_begins"] == len(pids)


@pytest.mark.unsanitized("AddressSanitizer cannot start under a cap on memory")
def test_honest_data_that_exceeds_the_memory(sh):
    write(sh, [description(), chunk(), *[marks(1 << 16)] * 100])
    assert "out of memory" in sh.refused("opreport", "--marks", preexec_fn=cap)
