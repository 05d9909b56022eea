# SPDX-License-Identifier: GPL-2.0-or-later
import pytest

from harness import Shell


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)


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
