# SPDX-License-Identifier: GPL-2.0-or-later
"""Draws comparisons of repeated runs from pools of them, and counts those that fail a build."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Sequence

from harness import OPREPORT

REGRESSED = 2


def take_runs(directory: Path) -> list[str]:
    """Moves each run of the current session into a session of its own, and names those."""
    samples, names = directory / "samples", []
    for run in sorted((samples / "current").iterdir()):
        names.append(f"run{len(list(samples.iterdir()))}")
        (samples / names[-1]).mkdir()
        run.rename(samples / names[-1] / run.name)
    (samples / "current").rmdir()
    return names


def percent_failing(directory: Path, before: Sequence[str], after: Sequence[str], draws: int,
                    runs: tuple[int, int] = (8, 8)) -> float:
    """With --fail-over=2. No run is on both sides of a comparison."""
    def fails(seed: int) -> bool:
        generator = random.Random(seed)
        first = generator.sample(before, runs[0])
        second = generator.sample([name for name in after if name not in first], runs[1])
        result = subprocess.run([OPREPORT, f"--session-dir={directory}", "--diff", "--fail-over=2",
                                 ",".join(first), ",".join(second)], capture_output=True, text=True)
        assert result.returncode in (0, REGRESSED), result.stderr
        return result.returncode == REGRESSED

    with ThreadPoolExecutor(cpu_count()) as pool:
        return 100 * sum(pool.map(fails, range(draws))) / draws
