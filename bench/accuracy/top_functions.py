# SPDX-License-Identifier: GPL-2.0-or-later
"""opmux and the real perf sample the same run of Node.js, whose interpreter has symbols."""

import shutil

from common import Bench, main
from top_ten import STANDARD_ERRORS, largest_difference, sample_top_ten


def measure(bench: Bench) -> None:
    if not shutil.which("perf") or not shutil.which("node"):
        print("  skipped: needs perf and node")
        return
    top = sample_top_ten(bench.run)
    bench.note("samples in perf's top ten: perf", sum(a for a, _ in top), "")
    bench.note("samples in perf's top ten: opmux", sum(b for _, b in top), "")
    bench.at_most("largest difference, in standard errors", largest_difference(top),
                  STANDARD_ERRORS)


if __name__ == "__main__":
    main("The top ten functions beside perf report's", measure)
