# SPDX-License-Identifier: GPL-2.0-or-later
"""A pretend program whose functions have known bottlenecks, as each vendor's events count it."""

import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import Shell
from replays import write_rows

STEP_NS = 500_000
CYCLES_PER_NS = 3
ROUNDING = 0.001  # of the trace's counts, in points
VERDICTS = {"frontend": "frontend", "speculation": "speculation", "memory": "backend/memory",
            "core": "backend/core"}


@dataclass
class Slots:
    """Where a function's slots go, in parts of all."""

    frontend: float
    speculation: float
    memory: float
    core: float


BOUND_BY = {"frontend": Slots(0.55, 0.04, 0.06, 0.05), "speculation": Slots(0.08, 0.5, 0.06, 0.06),
            "memory": Slots(0.04, 0.02, 0.66, 0.08), "core": Slots(0.04, 0.02, 0.08, 0.56)}


def intel(slots: Slots, width: int) -> dict[str, float]:
    retiring = 1 - slots.frontend - slots.speculation - slots.memory - slots.core
    return {
        "TOPDOWN.SLOTS": width, "CPU_CLK_UNHALTED.THREAD": 1, "CPU_CLK_UNHALTED.REF_XCLK": 0.01,
        "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE": 0.01,
        "IDQ_UOPS_NOT_DELIVERED.CORE": width * slots.frontend,
        "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE": 0.8 * slots.frontend,
        "TOPDOWN.BACKEND_BOUND_SLOTS": width * (slots.memory + slots.core),
        "TOPDOWN.MEMORY_BOUND_SLOTS": width * slots.memory,
        "TOPDOWN.BR_MISPREDICT_SLOTS": 0.9 * width * slots.speculation,
        "UOPS_RETIRED.SLOTS": width * retiring, "UOPS_RETIRED.RETIRE_SLOTS": width * retiring,
        "UOPS_RETIRED.HEAVY": 0.1 * width * retiring, "INST_RETIRED.ANY": 0.9 * width * retiring,
        "UOPS_ISSUED.ANY": width * (retiring + 0.7 * slots.speculation),
        "INT_MISC.RECOVERY_CYCLES": 0.3 * slots.speculation,
        "BR_MISP_RETIRED.ALL_BRANCHES": 0.045 * slots.speculation,
        "MACHINE_CLEARS.COUNT": 0.005 * slots.speculation,
        "CYCLE_ACTIVITY.STALLS_MEM_ANY": slots.memory,
        "CYCLE_ACTIVITY.STALLS_TOTAL": slots.memory + 0.6 * slots.core,
        "EXE_ACTIVITY.1_PORTS_UTIL": 0.4 * slots.core, "IDQ.MITE_UOPS": 0.3, "IDQ.MS_UOPS": 0.01,
    }


def amd(slots: Slots, width: int) -> dict[str, float]:
    retiring = 1 - slots.frontend - slots.speculation - slots.memory - slots.core
    return {
        "ls_not_halted_cyc": 1, "de_no_dispatch_per_slot.smt_contention": 1e-5,
        "de_no_dispatch_per_slot.no_ops_from_frontend": width * slots.frontend,
        f"de_no_dispatch_per_slot.no_ops_from_frontend.cmask_0x{width}": 0.8 * slots.frontend,
        "de_no_dispatch_per_slot.backend_stalls": width * (slots.memory + slots.core),
        "de_src_op_disp.all": width * (retiring + slots.speculation),
        "ex_ret_ops": width * retiring, "ex_ret_ucode_ops": 0.1 * width * retiring,
        "ex_ret_brn_misp": 0.045 * slots.speculation,
        "resyncs_or_nc_redirects": 0.005 * slots.speculation,
        "bp_redirects.resync": 0.005 * slots.speculation,
        "ex_no_retire.load_not_complete": slots.memory,
        "ex_no_retire.not_complete": slots.memory + slots.core,
    }


def arm(slots: Slots, width: int) -> dict[str, float]:
    backend = slots.memory + slots.core
    issued = 1 - slots.frontend - backend
    return {
        "CPU_CYCLES": 1, "STALL_FRONTEND": slots.frontend, "STALL_BACKEND": backend,
        "STALL_BACKEND_MEM": slots.memory, "STALL_SLOT_FRONTEND": width * slots.frontend,
        "STALL_SLOT_BACKEND": width * backend, "STALL_SLOT": width * (1 - issued),
        "OP_SPEC": width * issued, "OP_RETIRED": width * (issued - slots.speculation),
        "INST_SPEC": width * issued, "INST_RETIRED": width * (issued - slots.speculation),
    }


# Events for each cycle, and the slots of a cycle.
CPUS = {"GenuineIntel-6-55-4": (intel, 4), "GenuineIntel-6-6A-6": (intel, 5),
        "GenuineIntel-6-8F-8": (intel, 6), "AuthenticAMD-25-11-1": (amd, 6),
        "AuthenticAMD-26-2-1": (amd, 8), "0x00000000413fd0c1": (arm, 4),
        "0x00000000411fd401": (arm, 8), "0x00000000410fd4f0": (arm, 8)}


def write_trace(path: Path, cpu: str, events: list[str], seconds: float,
                seed: int) -> dict[str, dict[str, float]]:
    """Functions take turns of random lengths, and their stalls wander by a fifth.

    Returns the true share of each topic, in percent, by function; "" is the whole run.
    """
    count, width = CPUS[cpu]
    generator = random.Random(seed)
    sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    rows = [["step", "function", "ns", *events]]
    while len(rows) < seconds * 1e9 / STEP_NS:
        function = generator.choice(list(BOUND_BY))
        slots = Slots(*(part * generator.uniform(0.8, 1.2)
                        for part in vars(BOUND_BY[function]).values()))
        rates, steps = count(slots, width), generator.randint(1, 12)
        counts = [str(round(rates.get(event, 0) * CYCLES_PER_NS * STEP_NS)) for event in events]
        rows += [[str(len(rows) + step), function, str(STEP_NS), *counts] for step in range(steps)]
        parts = {"all": 1, "frontend": slots.frontend, "speculation": slots.speculation,
                 "backend": slots.memory + slots.core, "backend/memory": slots.memory,
                 "backend/core": slots.core, "retiring": 1 - sum(vars(slots).values())}
        for name in function, "":
            for topic, part in parts.items():
                sums[name][topic] += steps * part
    write_rows(path, rows)
    return {name: {topic: 100 * part / parts["all"] for topic, part in parts.items()}
            for name, parts in sums.items()}


def planned_events(plan: str) -> list[str]:
    """The names in the output of opcontrol --plan."""
    return re.findall(r"%  ([^\s,]+)", plan)


def replay(sh: Shell, cpu: str, seed: int, seconds: float = 2) -> dict[str, dict[str, float]]:
    plan = sh.run("opcontrol", f"--cpu-id={cpu}", "--plan", "--preset=topdown").stdout
    truth = write_trace(sh.directory / "trace", cpu, planned_events(plan), seconds, seed)
    sh.run("replay", "trace", f"--cpu-id={cpu}", f"--seed={seed}", "--mux-interval=0")
    return truth


def score(sh: Shell, cpu: str, seeds: range) -> tuple[list[int], float]:
    """How often each function got its verdict, and the part of the intervals that held."""
    right: Counter[str] = Counter()
    held = []
    for seed in seeds:
        truth = replay(sh, cpu, seed)
        for subject in sh.report("--topdown")["topdown"]:
            nodes = {node["topic"]: node for node in subject["nodes"] if not node["hint"]}
            known = truth[subject["name"]]
            held += [node["low"] - ROUNDING <= known[topic] <= node["high"] + ROUNDING
                     for topic, node in nodes.items() if topic in known]
            wanted = VERDICTS.get(subject["name"], "")
            path = [topic for topic in nodes if wanted.startswith(topic)]
            right[subject["name"]] += subject["bottlenecks"][:len(path)] == path and all(
                topic.startswith(wanted) for topic in subject["bottlenecks"][len(path):])
    return [right[name] for name in VERDICTS], sum(held) / len(held)
