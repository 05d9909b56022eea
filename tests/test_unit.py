# SPDX-License-Identifier: GPL-2.0-or-later
"""Shows each Check test of tests/unit as a test of its own. Each program runs once."""

import functools
import os
import re
import subprocess
import tempfile
from collections import defaultdict

import pytest

from harness import PRODUCT, ROOT

DECLARED = {
    source.stem: re.findall(r"^START_TEST\((\w+)\)", source.read_text("utf-8"), re.MULTILINE)
    for source in sorted((ROOT / "tests" / "unit").rglob("test_*.c"))
}
TAP_RESULT = re.compile(r"^(ok|not ok) \d+ - .*?:unit:(\w+): (.*)", re.MULTILINE)
TAP_PLAN = re.compile(r"^1\.\.\d+$", re.MULTILINE)


@functools.cache
def run(program):
    """Returns the program's output, and the failures of each test that ran."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        output = subprocess.run(
            [PRODUCT / "tests" / program], cwd=ROOT,
            env=dict(os.environ, CK_TAP_LOG_FILE_NAME=log.name),
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace").stdout
        tap = log.read()
    assert TAP_PLAN.search(tap), f"{program} did not finish:\n{output}"

    failures = defaultdict(list)
    for verdict, name, message in TAP_RESULT.findall(tap):
        failures[name] += [] if verdict == "ok" else [message]
    assert failures, f"{program} ran no test:\n{output}"
    assert set(failures) <= set(DECLARED[program]), "START_TEST must begin its line"
    return output, failures


@pytest.mark.parametrize(
    "program, name", [(program, name) for program, names in DECLARED.items() for name in names])
def test_unit(program, name):
    output, failures = run(program)
    if name not in failures:
        pytest.skip(f"{program} leaves out {name} on this machine")
    assert not failures[name], output
