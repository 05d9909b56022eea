# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions of every format go on opening. Each reports.txt is what a released opreport printed."""

import json
import re

import pytest

from harness import ROOT
from run_bytes import DESCRIPTION, HEADER, split

FIXTURES = ROOT / "tests" / "fixtures"
RUNS = sorted(FIXTURES.glob("*/samples/*/*.opmux"))
REPORTS = {
    (path.parent.name, words): text
    for path in sorted(FIXTURES.glob("*/reports.txt"))
    for words, text in re.findall(r"^\$ opreport (.*)\n((?:(?!\$).*\n)*)", path.read_text("utf-8"),
                                  re.MULTILINE)
}
ROTATED = re.compile(r"^(watch\.[de]) +([\d,]+) +([\d,]+) to ([\d,]+) +(\S+%) +(\d+)", re.M)


def unscaled(report):
    """Leaves out what a better estimator may move: watch.d, watch.e and functions' intervals."""
    if "watch.d" not in report:
        return report
    report = ROTATED.sub("", re.sub(r"(\[\d\])+$", "", report, flags=re.M))
    if "interval       %" in report:
        return [re.sub(r" +\d+-\d+\??", "", line[:150]) for line in report.splitlines()]
    return re.sub(r"^((?:[\d.]+ +){10})(?:[\d.]+ +){4}", r"\1", report, flags=re.M)


def test_every_version_has_a_fixture():
    header = (ROOT / "libop/store/block.h").read_text("utf-8")
    newest = re.search(r"OP_FORMAT_VERSION (\d+)", header)[1]
    versions = {HEADER.unpack_from(run.read_bytes())[1] for run in RUNS}
    assert versions == set(range(1, int(newest) + 1))
    assert {name for name, _ in REPORTS} == {path.name for path in FIXTURES.iterdir()}


@pytest.mark.parametrize("name, words", REPORTS)
def test_reports_are_as_released(sh, name, words):
    sh.env["TZ"] = "UTC"
    result = sh.run("opreport", f"--session-dir={FIXTURES / name}", *words.split())
    assert unscaled(result.stdout) == unscaled(REPORTS[name, words])
    assert "incomplete" not in result.stderr


def test_rotated_events_keep_their_data_and_stay_within_the_released_intervals(sh):
    summary = sh.run("opreport", f"--session-dir={FIXTURES / 'format-1'}", "--summary").stdout
    now, then = ([[field.replace(",", "") for field in row] for row in ROTATED.findall(text)]
                 for text in (summary, REPORTS["format-1", "--summary"]))
    assert len(now) == len(then) == 2
    for (name, estimate, _, _, *data), (old_name, _, low, high, *old_data) in zip(now, then):
        assert (name, data) == (old_name, old_data)
        assert int(low) <= int(estimate) <= int(high)


def test_marks(sh):
    report = sh.report(f"--session-dir={FIXTURES / 'format-1-marks'}", "--phases")
    assert [(phase["name"], phase["count"], phase["total_ns"]) for phase in report["phases"]] == [
        ("request", 6, 8436833), ("load", 6, 4641016), ("update", 6, 3791186)]


def test_fixtures_name_no_real_machine():
    for run in RUNS:
        for kind, columns in split(run.read_bytes()):
            assert kind != DESCRIPTION or json.loads(columns[0])["host"] == "example"
            for path in re.findall(rb"(?:/[\w.-]{2,}){2,}", b"\0".join(columns)):
                assert path.startswith(b"/opt/demo/")
