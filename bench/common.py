# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmarks share: running the built programs, and showing figures beside targets."""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from statistics import median
from typing import Any, Callable, Iterator, NamedTuple, NoReturn, Sequence

from harness import BUILD, OPCONTROL, OPREPORT, program

# No benchmark may load a module into the machine that runs it.
os.environ["OPROFILE_NO_DRIVER"] = "1"


class Cost(NamedTuple):
    seconds: float  # of CPU time
    megabytes: float  # resident, at the peak


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Bench:
    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.missed = False

    def run(self, *argv: str) -> str:
        result = subprocess.run(argv, cwd=self.directory, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{' '.join(argv)} failed:\n{result.stderr}")
        return result.stdout

    def cost(self, *argv: str) -> Cost:
        """A child of ours would start from our own peak, so a small program measures that."""
        before = children_seconds()
        result = subprocess.run(["/usr/bin/time", "-f", "%M", *argv], cwd=self.directory, text=True,
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        if result.returncode:
            sys.exit(f"{' '.join(argv)} failed:\n{result.stderr}")
        return Cost(children_seconds() - before, int(result.stderr.split()[-1]) / 1024)

    def median_cost(self, runs: int, *argv: str) -> Cost:
        costs = [self.cost(*argv) for _ in range(runs)]
        return Cost(median(c.seconds for c in costs), median(c.megabytes for c in costs))

    def profile(self, settings: Sequence[str], workload: str, *arguments: str) -> tuple[Any, Any]:
        """Returns what a program of tests/programs says it did, and the report with symbols."""
        truth = self.run(OPCONTROL, *settings, "--", program(workload), *arguments)
        return json.loads(truth), json.loads(self.run(OPREPORT, "--format=json", "-l"))

    def perf_samples(self, path: str) -> int:
        stats = self.run("perf", "report", "--stats", "-i", path)
        return int(re.findall(r"SAMPLE events: +(\d+)", stats)[0])

    def at_most(self, label: str, figure: float, target: float, unit: str = "") -> None:
        self.judge(label, figure, unit, f"target {target:g} {unit}", figure <= target)

    def at_least(self, label: str, figure: float, target: float, unit: str = "") -> None:
        self.judge(label, figure, unit, f"at least {target:g} {unit}", figure >= target)

    def judge(self, label: str, figure: float, unit: str, target: str, met: bool) -> None:
        self.missed |= not met
        self.note(label, figure, unit, target.ljust(18) + ("met" if met else "MISSED"))

    def note(self, label: str, figure: float, unit: str, remark: str = "") -> None:
        number = f"{figure:8}" if isinstance(figure, int) else f"{figure:8.2f}"
        print(f"  {label:52}{number} {unit:8}{remark}".rstrip(), flush=True)


@contextmanager
def bare_rotation(on_cpu: int, ms: int, period: int, kind: str, target: int) -> Iterator[int]:
    """Runs bench/programs/bare_rotation_main.c, and yields its pid."""
    argv = ["taskset", "-c", on_cpu, BUILD / "bin" / "bare_rotation", ms, period, kind, target]
    with subprocess.Popen(list(map(str, argv))) as process:
        try:
            yield process.pid
            if process.poll() is not None:
                sys.exit("bare_rotation failed")
        finally:
            process.kill()


def main(title: str, measure: Callable[[Bench], None]) -> NoReturn:
    """Runs one benchmark in an empty directory, and fails if it misses a target."""
    print(title, flush=True)
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(directory)
        measure(bench)
    sys.exit(int(bench.missed))
