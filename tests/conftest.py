# SPDX-License-Identifier: GPL-2.0-or-later
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from daemon_harness import EVENT, Daemon
from harness import PRODUCT, ROOT, Shell

pytest_plugins = ["sanitizers"]

NOBODY = 65534
CLI = ROOT / "tests" / "cli"
ONLY_REPORT = {"test_damage", "test_diff", "test_limits", "test_phases", "test_time",
               "test_topdown"}


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def nobody():
    """A shell without root, in a directory that holds the programs."""
    class Unprivileged(Shell):
        def run(self, *argv, **options):
            if os.geteuid() == 0:
                options.update(user=NOBODY, group=NOBODY, extra_groups=[])
            return super().run(*argv, **options)

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o777)
        for part in ("bin", "libexec"):
            shutil.copytree(PRODUCT / part, directory / part)
        shell = Unprivileged(directory)
        shell.env["PATH"] = f"{directory / 'bin'}:/usr/bin:/bin"
        yield shell


@pytest.fixture
def daemon(sh):
    probe = sh.run("opcontrol", "--system-wide", EVENT, "--", "true", status=None)
    if "perf_event_paranoid" in probe.stderr and probe.returncode:
        pytest.skip("no permission to profile the whole system")
    daemon = Daemon(sh)
    yield daemon
    daemon("--shutdown", f"--session-dir={daemon.dir}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Whole-system recordings would see each other's workloads, and take the marks of unit tests,
    so they all share one worker."""
    for item in items if config.pluginmanager.hasplugin("xdist") else ():
        records = CLI in item.path.parents and item.path.stem not in ONLY_REPORT
        marks = item.path.stem == "test_unit" and "mark" in item.callspec.params["program"]
        group = "host" if records or marks else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_addoption(parser):
    parser.addoption(
        "--tally", metavar="FILE", help="write the numbers of passed, failed and skipped tests")


def pytest_terminal_summary(terminalreporter, config):
    def count(*outcomes):
        return sum(len(terminalreporter.stats.get(outcome, ())) for outcome in outcomes)

    path = config.getoption("--tally")
    if path:
        with open(path, "w") as tally:
            print(count("passed"), count("failed", "error"), count("skipped", "xfailed"),
                  file=tally)
