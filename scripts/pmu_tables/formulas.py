# SPDX-License-Identifier: GPL-2.0-or-later
"""Rewrites perf's spelling of a formula in opmux's. libop/metrics parses and evaluates it."""

import re
from dataclasses import dataclass, field

from .events import CORE_UNITS, Event, describe, with_terms
from .source import Entry

NAME = r"(?:[A-Za-z_]|\\.)(?:[\w.]|\\.)*"
TOKEN = re.compile(rf"""
    has_event\((?P<probed>[^)]*)\) | strcmp_cpuid_str\((?P<revision>\w+)\)
    | source_count\((?P<sources>[^)]*)\)
    | (?P<pmu>[\w.]+)@(?P<terms>(?:\\.|[^@])*)@(?P<suffix>\w*)
    | \#\w+ | \d[\w.]*(?:(?<=\de)[-+]\d+)?
    | (?P<name>{NAME})(?::(?P<mode>\w+))?""", re.VERBOSE)
KEYWORDS = {"if", "else", "min", "max", "d_ratio", "duration_time"}
DEVICES = ("msr", "power", "cstate_")

# From Ice Lake on, Intel's formulas read a register that cannot be sampled. These events count the
# same slots, and can. A Skylake's event for both threads of a core would sample the wrong one.
ALL_SLOTS = re.compile(r"\((?:(?:cpu_core@)?topdown\\-[a-z\\-]+@?(?: \+ )?){4}\)")
STAND_INS = {
    "topdown-retiring": "UOPS_RETIRED.SLOTS",
    "topdown-fe-bound": "IDQ_UOPS_NOT_DELIVERED.CORE",
    "topdown-be-bound": "TOPDOWN.BACKEND_BOUND_SLOTS",
    "topdown-bad-spec": "TOPDOWN.BAD_SPEC_SLOTS",
    "topdown-heavy-ops": "UOPS_RETIRED.HEAVY",
    "topdown-br-mispredict": "TOPDOWN.BR_MISPREDICT_SLOTS",
    "topdown-mem-bound": "TOPDOWN.MEMORY_BOUND_SLOTS",
    "topdown-fetch-lat": "(WIDTH * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE)",
    "INT_MISC.RECOVERY_CYCLES_ANY": "(2 * INT_MISC.RECOVERY_CYCLES)",
    "slots": "TOPDOWN.SLOTS",
}


@dataclass
class Metric:
    name: str
    description: str
    expression: str
    unit: str
    groups: list[str]
    uses: list[str] = field(default_factory=list)  # other metrics
    topic: str = ""  # its place in the top-down tree
    is_hint: bool = False  # it explains that place, instead of measuring it
    level: int = 0  # --preset=topdown takes 1, then 2, then 3 as far as they fit


def scale_and_unit(entry: Entry) -> tuple[str, str]:
    found = re.match(r"([\d.]+(?:e-?\d+)?)\s*(.*)", entry.get("ScaleUnit", "1"))
    scale, unit = found.groups() if found else ("1", "")
    return scale, "%" if unit.startswith(("%", "percent")) else unit


class Translator:
    """For one model; on a hybrid CPU, for its performance cores. It adds the events it derives."""

    def __init__(self, entries: list[Entry], events: list[Event]) -> None:
        self.events = events
        self.pmu = "cpu_core" if any(event.pmu for event in events) else ""
        self.known = {event.name.lower(): event for event in events if event.pmu == self.pmu}
        self.entries = {entry["MetricName"].lower(): entry for entry in entries
                        if "MetricName" in entry and "MetricExpr" in entry
                        and entry.get("Unit") != "cpu_atom"}
        self.uncore = {entry["EventName"].lower() for entry in entries if "EventName" in entry
                       and entry.get("Unit", "") not in CORE_UNITS}
        self.uses: list[str] = []

    def operand(self, event: Event, mode: str) -> str:
        qualifier = f":{mode}" if mode in ("u", "k") else ""
        return f"{{{self.pmu}{'.' * bool(self.pmu)}{event.name}{qualifier}}}"

    def core_event(self, name: str, terms: list[str], mode: str) -> str:
        if name in STAND_INS and not terms:
            bubbles = self.known.get("idq_uops_not_delivered.cycles_0_uops_deliv.core")
            width = bubbles.config >> 24 & 0xff if bubbles else 0
            return self.rewrite(STAND_INS[name].replace("WIDTH", str(width)))
        if name.startswith("event=0x") and not terms:
            return f"{{r{name.removeprefix('event=0x')}}}"
        event = self.known.get(name.lower())
        if event and terms:
            event = with_terms(event, terms)
            if event and self.known.setdefault(event.name.lower(), event) is event:
                self.events.append(event)
        if event:
            return self.operand(event, mode)
        return f"{{uncore.{name}}}" if name.lower() in self.uncore else f"{{{name}}}"

    def on_pmu(self, pmu: str, text: str, mode: str) -> str:
        name, *terms = text.replace("\\", "").split(",")
        if pmu in ("cpu", "cpu_core") or pmu.startswith("armv8"):
            return self.core_event(name, terms, mode)
        if pmu == "power":
            return f"({{power.{name}}} / 1e6)"  # opmux counts microjoules
        return f"{{{pmu}.{name}}}" if pmu.startswith(DEVICES) else f"{{uncore.{pmu}}}"

    def bare_name(self, name: str, mode: str) -> str:
        if name in KEYWORDS:
            return name
        if name == "TSC":
            return "{msr.tsc}"
        if name.lower() in self.known or name.lower() not in self.entries:
            return self.core_event(name, [], mode)
        entry = self.entries[name.lower()]
        scale, _ = scale_and_unit(entry)
        self.uses.append(entry["MetricName"])
        used = f"{{{entry['MetricName']}}}"
        return used if float(scale) == 1 else f"({used} / {scale})"

    def token(self, found: re.Match[str]) -> str:
        if found["probed"]:
            name = found["probed"].replace("\\", "").strip("@").split("@")[-1]
            return str(int(name.lower() in self.known))
        if found["revision"]:
            return f"#since_{found['revision']}"
        if found["sources"]:
            return "{uncore.source_count}"
        if found["pmu"]:
            return self.on_pmu(found["pmu"], found["terms"], found["suffix"])
        if found["name"]:
            return self.bare_name(found["name"].replace("\\", ""), found["mode"])
        return found[0]

    def rewrite(self, text: str) -> str:
        return TOKEN.sub(self.token, ALL_SLOTS.sub("TOPDOWN.SLOTS", text))

    def metric(self, entry: Entry) -> Metric:
        self.uses = []
        scale, unit = scale_and_unit(entry)
        expression = self.rewrite(" ".join(entry["MetricExpr"].split()))
        return Metric(entry["MetricName"], describe(entry),
                      expression if float(scale) == 1 else f"{scale} * ({expression})", unit,
                      [group for group in entry.get("MetricGroup", "").split(";") if group],
                      list(dict.fromkeys(self.uses)))
