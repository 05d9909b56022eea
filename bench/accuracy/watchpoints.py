# SPDX-License-Identifier: GPL-2.0-or-later
"""32 rarely hit watchpoints against a program that makes known numbers of writes."""

import platform

from common import Bench, main
from harness import percent_error

NAMES = [f"v{number}" for number in range(32)]
ROUNDS = 600
WORK_PER_WRITE = 30_000


def measure(bench: Bench) -> None:
    if platform.machine() != "x86_64":
        print("  skipped: needs x86-64's debug registers")
        return
    truth, report = bench.profile([f"--event=watch.{name}" for name in NAMES], "writes",
                                  str(ROUNDS), str(WORK_PER_WRITE))
    errors = []
    misattributed = 0
    for index, name in enumerate(NAMES):
        errors.append(percent_error(report["events"][index]["estimate"], truth[name]["writes"]))
        writers = [row["symbol"] for row in report["symbols"] if row["events"][index]["samples"]]
        misattributed += writers != [truth[name]["function"]]

    bench.note("mean error of a total", sum(errors) / len(errors), "%")
    bench.at_most("worst error of a total", max(errors), 5, "%")
    bench.at_most("variables not attributed to their writer alone", misattributed, 0)


if __name__ == "__main__":
    main("32 watchpoints on 4 debug registers", measure)
