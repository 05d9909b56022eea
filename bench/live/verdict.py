# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints the scores, and judges them by the targets."""

from statistics import median
from typing import Sequence

from catalogue import Group, Program
from common import Bench
from figures import FUNCTION, KINDS, METRIC, PHASE, TOTAL, Key
from scoring import RARE_BELOW, Score, summarize
from truth import Truth

HELD, HELD_BY_EACH, MEAN_ERROR = 93, 85, 3  # percent
WIDTH_OVER_ERROR = 4
PLENTY = 10_000  # events


def of_kind(scores: Sequence[Score], kind: str) -> list[Score]:
    return [score for score in scores if score.key.kind == kind]


def cells(scores: Sequence[Score]) -> str:
    if not scores:
        return " " * 30
    number, held, error, half_width = summarize(scores)
    return f"{number:8}{held:7.1f}{error:7.2f}{half_width:8.2f}"


def print_heading(group: Group) -> None:
    print(f"\n{group.value:25}{TOTAL:>30}{FUNCTION:>30}")
    print(f"{'seconds':>25}" + f"{'figures':>8}{'held%':>7}{'error%':>7}{'width%':>8}" * 2
          + "  unsteady")


def print_row(label: str, scores: Sequence[Score], remark: str = "") -> None:
    print(f"  {label:23}{cells(of_kind(scores, TOTAL))}{cells(of_kind(scores, FUNCTION))}{remark}"
          .rstrip(), flush=True)


def print_program(program: Program, scores: Sequence[Score], unsteady: dict[Key, Truth]) -> None:
    seconds = median(score.seconds for score in scores) if scores else 0
    dropped = [sum(key.kind == kind and truth.events >= RARE_BELOW
                   for key, truth in unsteady.items()) for kind in (TOTAL, FUNCTION)]
    print_row(f"{program.name:17}{seconds:6.3f}", [score for score in scores if not score.rare],
              f"{dropped[0]:6} +{dropped[1]:2}")


def print_sums(scores: Sequence[Score]) -> None:
    common = [score for score in scores if not score.rare]
    print_row("all", common)
    print_row("all but the paces", [score for score in common if not score.pace])
    print_row(f"rare (under {RARE_BELOW})", [score for score in scores if score.rare])
    for kind in (PHASE, METRIC):
        if of_kind(common, kind):
            print(f"  {kind:23}{cells(of_kind(common, kind))}")


def print_misses(scores: Sequence[Score]) -> None:
    for score in scores:
        if not score.held:
            estimate, low, high = score.figure
            print(f"miss: {score.program.name} {score.run} {score.key.kind} {score.event} "
                  f"{score.key.row or '-'} truth {score.truth.value:.7g} +-{score.truth.doubt:.3g} "
                  f"estimate {estimate:.7g} ({low:.7g} to {high:.7g}){' rare' * score.rare}")


def print_unsteady(program: Program, unsteady: dict[Key, Truth]) -> None:
    for key, truth in unsteady.items():
        if truth.events >= RARE_BELOW:
            print(f"unsteady: {program.name} {key.kind} {program.events[key.event]} "
                  f"{key.row or '-'} truth {truth.value:.7g} +-{truth.doubt:.3g}")


def judge_errors(bench: Bench, totals: Sequence[Score]) -> None:
    """Paces are left out, since they are right by construction and would flatter the rest."""
    long_runs = [score for score in totals
                 if score.truth.value >= PLENTY and score.seconds >= 1 and not score.pace]
    if long_runs:
        summary = summarize(long_runs)
        bench.at_most(f"mean error of {summary.number} large totals, 1 s or more", summary.error,
                      MEAN_ERROR, "%")
        bench.at_most("their median half-width", summary.half_width,
                      round(WIDTH_OVER_ERROR * summary.error, 2), "%")


def judge(bench: Bench, by_program: dict[Program, list[Score]]) -> None:
    judged = {program: [score for score in scores if not score.rare]
              for program, scores in by_program.items()}
    everything = [score for scores in judged.values() for score in scores]
    print()
    for kind in KINDS:
        if scores := of_kind(everything, kind):
            bench.at_least(f"intervals that held: {kind}", summarize(scores).held, HELD, "%")
    judge_errors(bench, of_kind(everything, TOTAL))

    held = {program.name: summarize(scores).held if scores else 0.0
            for program, scores in judged.items()}
    for name in held:
        if held[name] < HELD_BY_EACH or name == min(held, key=held.__getitem__):
            bench.at_least(f"intervals of all kinds that held: {name}", held[name], HELD_BY_EACH,
                           "%")
    for program, scores in judged.items():
        totals = [score for score in of_kind(scores, TOTAL) if not score.pace]
        if program.error_target and totals:
            bench.at_most(f"mean error of totals: {program.name}", summarize(totals).error,
                          program.error_target, "%")
