# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds rotated recordings of live programs against the truth."""

import argparse
import fcntl
import sys
from pathlib import Path
from shutil import rmtree
from zlib import crc32

import guest
import verdict
from catalogue import PROGRAMS, Group, Program
from common import Bench, main
from inputs import make_inputs
from recording import Recorder, tracepoints_held
from scoring import score_program
from truth import record_truth

GUEST = "guest"
BRIEF_REPEATS = 5  # for each one of a longer program


def parse_arguments() -> argparse.Namespace:
    names = [*(group.value for group in Group), GUEST, *(program.name for program in PROGRAMS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"what to run, if not everything: {', '.join(names)}")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep inputs, truths and sessions in DIR, and add to those there")
    parser.add_argument("--repeats", type=int, default=3, metavar="N",
                        help="record each program N times (3); with 0, only score what was kept")
    parser.add_argument("--verbose", action="store_true",
                        help="list each miss, and each figure that is too unsteady to judge")
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"nothing is called {', '.join(sorted(unknown))}; see --help")
    if options.repeats < (0 if options.keep else 1):
        parser.error("there would be nothing to score; raise --repeats, or give --keep")
    options.names = options.names or names
    return options


def directory_of(program: Program, home: Path) -> Path:
    """A truth holds for one command and list of events, so a changed program starts afresh."""
    return home / f"{program.name}.{crc32(repr(program).encode()):08x}"


def record(program: Program, home: Path, repeats: int) -> None:
    directory = directory_of(program, home)
    recorder = Recorder(program, home / "inputs")
    home.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock, tracepoints_held(program):
        fcntl.flock(lock, fcntl.LOCK_EX)  # all runs write to one folder among the inputs
        make_inputs(recorder.inputs)
        record_truth(recorder, directory / "truth.json")
        recorder.rotated(directory / "warm-up")  # the caches may have gone cold since the truth
        rmtree(directory / "warm-up")
        first = 1 + max((int(run.name.removeprefix("run-")) for run in directory.glob("run-*")),
                        default=0)
        for number in range(first, first + repeats * (BRIEF_REPEATS if program.brief else 1)):
            recorder.rotated(directory / f"run-{number:03}")


def measure_group(bench: Bench, programs: list[Program], home: Path,
                  options: argparse.Namespace) -> None:
    verdict.print_heading(programs[0].group)
    scores, unsteady = {}, {}
    for program in programs:
        if options.repeats:
            record(program, home, options.repeats)
        scores[program], unsteady[program] = score_program(program, directory_of(program, home))
        verdict.print_program(program, scores[program], unsteady[program])
    verdict.print_sums([score for program in programs for score in scores[program]])
    verdict.judge(bench, scores)
    if options.verbose:
        for program in programs:
            verdict.print_unsteady(program, unsteady[program])
            verdict.print_misses(scores[program])


def measure(bench: Bench, options: argparse.Namespace) -> None:
    home = (options.keep or Path(bench.directory)).resolve()
    chosen = [program for program in PROGRAMS
              if {program.name, program.group.value} & set(options.names)
              and (options.repeats or any(directory_of(program, home).glob("run-*")))]
    if not chosen and not options.repeats:
        sys.exit(f"{home} holds no such recordings; make some with --repeats")
    for group in Group:
        if programs := [program for program in chosen if program.group is group]:
            measure_group(bench, programs, home, options)
    if GUEST in options.names and options.repeats:
        guest.measure(bench)


if __name__ == "__main__":
    arguments = parse_arguments()
    main("Live programs: 95% intervals that held, mean error and median half-width",
         lambda bench: measure(bench, arguments))
