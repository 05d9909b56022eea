# SPDX-License-Identifier: GPL-2.0-or-later
"""Gives every vendor's top-down metrics their places in one tree, as paths: backend/memory."""

import re

from .events import Event
from .formulas import Metric, Translator
from .source import Entry

TOPICS = {
    "frontend": r"frontend_bound|frontend_stalled_cycles",
    "frontend/latency": r"i?fetch_latency|frontend_bound_(by_)?latency",
    "frontend/bandwidth": r"i?fetch_bandwidth|frontend_bound_(by_)?bandwidth",
    "speculation": r"bad_speculation",
    "speculation/mispredicts": r"branch_mispredicts|bad_speculation_(from_)?mispredicts",
    "speculation/clears": r"machine_clears|bad_speculation_(from_)?pipeline_restarts",
    "backend": r"backend_bound|backend_stalled_cycles",
    "backend/memory": r"memory_bound|backend_bound_(by_)?memory",
    "backend/core": r"core_bound|backend_bound_(by_)?cpu",
    "smt": r"smt_contention",
    "retiring": r"retiring",
    "retiring/light": r"light_operations|retiring_(from_)?fastpath",
    "retiring/heavy": r"heavy_operations|retiring_(from_)?microcode",
}
ROOT = "/"
CLOCKS = ["TOPDOWN.SLOTS", "CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.CORE", "ls_not_halted_cyc",
          "CPU_CYCLES"]

# Arm's second stage has no shares of slots, but rates that hint at a cause.
HINTS = {"Branch_Effectiveness": "speculation", "L1D_Cache_Effectiveness": "backend",
         "L2_Cache_Effectiveness": "backend", "LL_Cache_Effectiveness": "backend",
         "DTLB_Effectiveness": "backend", "L1I_Cache_Effectiveness": "frontend",
         "ITLB_Effectiveness": "frontend", "Operation_Mix": "retiring"}

# What Arm's tables leave out: a name, what it needs of them, and the formula.
UNSTALLED = "(100 - frontend_stalled_cycles - backend_stalled_cycles)"
ARM_ADDITIONS = [
    ("bad_speculation", "frontend_stalled_cycles",
     f"{UNSTALLED} * max(1 - INST_RETIRED / INST_SPEC, 0)"),
    ("retiring", "frontend_stalled_cycles", f"{UNSTALLED} * min(INST_RETIRED / INST_SPEC, 1)"),
    ("backend_bound_memory", "stall_backend_mem",
     "backend_bound * min(d_ratio(STALL_BACKEND_MEM, STALL_BACKEND), 1)"),
    ("backend_bound_cpu", "stall_backend_mem",
     "backend_bound * max(1 - d_ratio(STALL_BACKEND_MEM, STALL_BACKEND), 0)"),
]


def additions(translator: Translator) -> list[Entry]:
    has = {*translator.known, *translator.entries}
    return [{"MetricName": name, "MetricExpr": formula, "ScaleUnit": "1%",
             "BriefDescription": "opmux's own formula, where Arm's tables have none"}
            for name, needed, formula in ARM_ADDITIONS
            if name not in has and needed in has
            and ("backend_bound" in has or "backend_bound" not in formula)]


def place_first_levels(metrics: dict[str, Metric]) -> None:
    for topic, pattern in TOPICS.items():
        for choice in re.split(r"\|", pattern):
            metric = next((metric for name, metric in metrics.items()
                           if re.fullmatch(f"(tma_)?{choice}", name)), None)
            if metric:
                metric.topic, metric.level = topic, topic.count("/") + 1
                break


def place_below(parent: Metric, metrics: dict[str, Metric]) -> None:
    for metric in metrics.values():
        if not metric.topic and f"{parent.name}_group" in metric.groups and metric.unit == "%":
            metric.topic = f"{parent.topic}/{metric.name}"
        if metric.topic.rpartition("/")[0] == parent.topic:
            place_below(metric, metrics)


def place_hints(metrics: dict[str, Metric]) -> list[Metric]:
    """Returns them, the most telling first."""
    hints = []
    for group, topic in HINTS.items():
        for metric in metrics.values():
            if not metric.topic and group in metric.groups:
                metric.topic, metric.is_hint, metric.level = topic, True, 3
                hints.append(metric)
    return hints


def metrics_of(entries: list[Entry], events: list[Event], is_arm: bool) -> list[Metric]:
    """All of a model's metrics, with those of the tree first. Adds the events that they derive."""
    translator = Translator(entries, events)
    added = additions(translator) if is_arm else []
    metrics = {entry["MetricName"]: translator.metric(entry)
               for entry in [*translator.entries.values(), *added]}
    place_first_levels(metrics)
    tree = sorted((metric for metric in metrics.values() if metric.level),
                  key=lambda metric: [*TOPICS].index(metric.topic))
    clock = next((name for name in CLOCKS if name.lower() in translator.known), None)
    if not clock or not {"frontend", "backend"} <= {metric.topic for metric in tree}:
        for metric in tree:
            metric.topic, metric.level = "", 0
        return list(metrics.values())
    for metric in tree:
        if metric.level == 1:
            place_below(metric, metrics)
    root = Metric("topdown_clock", "The event by which top-down analysis ranks functions",
                  translator.rewrite(clock), "", [], topic=ROOT, level=1)
    tree += place_hints(metrics)
    return [root, *tree, *(metric for metric in metrics.values() if not metric.level)]
