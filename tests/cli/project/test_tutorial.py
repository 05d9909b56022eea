# SPDX-License-Identifier: GPL-2.0-or-later
"""The tutorial's own commands lead to its conclusions."""

import re
import shutil

import pytest

from harness import ROOT


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs sqlite3")
def test_tutorial(sh):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.S | re.M)
    outputs = [(line, sh.run("sh", "-ec", line).stdout)
               for block in blocks for line in block.splitlines()]

    def output_of(word):
        return next(output for line, output in outputs if word in line)

    assert re.search("sqlite3|gzip", output_of("--by=process"))[0] == "sqlite3"
    step = re.search(r"([\d.]+)% .* ([\d.]+)% .* sqlite3_step", output_of("--children"))
    assert float(step[1]) > 50 and float(step[2]) < 10
    assert re.search(r"sqlite3BtreeNext.*\n.*sqlite3VdbeExec", output_of("--callers"))
    assert "SCAN orders" in output_of("EXPLAIN")
    diff = sh.report("--diff")
    total, = [row for row in diff["findings"] + diff["others"] if not row.get("image")]
    assert total["after"] < total["before"] / 2
    assert (sh.directory / "report.html").read_text().lower().startswith("<!doctype html")
