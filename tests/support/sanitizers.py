# SPDX-License-Identifier: GPL-2.0-or-later
"""With OPMUX_SANITIZED set, a sanitizer's report from any process fails the test that caused it.

OPMUX_SANITIZED=quick leaves out the slow tests.
"""

import os
import platform
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, SANITIZED

# On arm64, LLVM 14's leak check takes seconds in each process.
CHECKS_LEAKS = platform.machine() == "x86_64"

# These spend their time in other programs, or in waiting.
SLOW = {"test_accuracy", "test_faults", "test_html", "test_html_charts", "test_html_firefox",
        "test_html_table", "test_names", "test_replay", "test_second_user", "test_traps",
        "test_wild_scripts"}
QUICK = os.environ.get("OPMUX_SANITIZED") == "quick"


def take_reports(directory):
    """The process that reads binaries may not write files, so its reports are empty."""
    reports = ""
    for log in directory.iterdir():
        reports += f"{log.name}: {log.read_text(errors='replace') or 'empty'}\n"
        log.unlink()
    return reports


@pytest.fixture(scope="session", autouse=SANITIZED)
def sanitizer_logs():
    """Files, since nobody sees a daemon's or a helper's standard error or exit status."""
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        directory = Path(name)
        directory.chmod(0o777)
        log = f"log_path={directory}/report:log_exe_name=1"
        patch.setenv("ASAN_OPTIONS", f"{log}:detect_leaks={int(CHECKS_LEAKS)}")
        patch.setenv("UBSAN_OPTIONS", f"{log}:print_stacktrace=1")
        patch.setenv("G_SLICE", "always-malloc")
        yield directory
        if reports := take_reports(directory):
            pytest.fail(reports, pytrace=False)


@pytest.fixture(autouse=SANITIZED)
def no_sanitizer_report(sanitizer_logs):
    yield
    if reports := take_reports(sanitizer_logs):
        pytest.fail(reports, pytrace=False)


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized(reason): left out of the sanitized pass")


def is_wanted(item):
    on_host = ROOT / "tests" / "cli" in item.path.parents or item.path.stem == "test_unit"
    too_slow = QUICK and item.path.stem in SLOW
    return on_host and not too_slow and not item.get_closest_marker("unsanitized")


def pytest_collection_modifyitems(config, items):
    if SANITIZED:
        config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
        items[:] = filter(is_wanted, items)
