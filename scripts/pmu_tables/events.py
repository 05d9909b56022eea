# SPDX-License-Identifier: GPL-2.0-or-later
"""Encodes a model's core events, and finds the counters that each may use."""

from dataclasses import dataclass, replace

from .source import Entry

CORE_UNITS = {"": "", "cpu": "", "cpu_core": "cpu_core", "cpu_atom": "cpu_atom"}
FIRST_FIXED = 16  # the bit of fixed counter 0 in a mask of counters

# Of x86's event select register: perf's name, the tables' name, the lowest bit and the width.
FIELDS = [("umask", "UMask", 8, 8), ("edge", "EdgeDetect", 18, 1), ("any", "AnyThread", 21, 1),
          ("inv", "Invert", 23, 1), ("cmask", "CounterMask", 24, 8)]
UPPER_UMASK = 40
ANY_THREAD = 1 << 21

INSTRUCTIONS, CYCLES, ARM_CYCLES = 0xc0, 0x3c, 0x11
# The tables give these the code of a fixed counter. With the architectural code the kernel can
# use that counter or any other.
ARCHITECTURAL = {"INST_RETIRED.ANY": INSTRUCTIONS, "INST_RETIRED.ANY_P": INSTRUCTIONS,
                 "CPU_CLK_UNHALTED.THREAD": CYCLES, "CPU_CLK_UNHALTED.CORE": CYCLES,
                 "CPU_CLK_UNHALTED.THREAD_ANY": CYCLES | ANY_THREAD, "CPU_CLK_UNHALTED.REF": 0x300}


@dataclass(frozen=True)
class Event:
    name: str
    pmu: str  # "" unless the CPU is hybrid
    description: str
    config: int
    config1: int = 0
    counters: int = 0
    period: int = 0
    precision: int = 0  # 1 if it can be sampled precisely, 2 if it must be


def number(text: str) -> int:
    """The first of a list."""
    first = text.split(",")[0].strip()
    return int(first, 16 if first.lower().startswith("0x") else 10)


def encode_x86(entry: Entry) -> int:
    code = number(entry.get("EventCode", "0")) | number(entry.get("ExtSel", "0")) << 8
    config = code & 0xff | code >> 8 << 32 | number(entry.get("UMask", "0")) >> 8 << UPPER_UMASK
    for _, key, shift, width in FIELDS:
        config |= number(entry.get(key, "0")) % (1 << width) << shift
    return ARCHITECTURAL.get(entry["EventName"].upper(), config)


def with_terms(event: Event, terms: list[str]) -> Event | None:
    """As a formula asks for it, with terms such as cmask=1; None if one is unknown."""
    config = event.config
    for name, _, value in (term.partition("=") for term in terms):
        field = next((field for field in FIELDS if field[0] == name), None)
        if not field:
            return None
        _, _, shift, width = field
        config = config & ~((1 << width) - 1 << shift) | number(value or "1") << shift
    return replace(event, name=".".join([event.name, *terms]).replace("=", "_"), config=config,
                   description=f"{event.name} with {', '.join(terms)}", precision=0,
                   counters=event.counters % (1 << FIRST_FIXED))


@dataclass
class Counters:
    general: int
    fixed: dict[int, int]  # the mask of a fixed counter, by the code that it also takes

    def of(self, listed: str, config: int) -> int:
        every = (1 << self.general) - 1
        if config in self.fixed:
            return every | self.fixed[config]
        if listed.startswith("Fixed") and not config & 0xff:
            return 1 << FIRST_FIXED + (config >> 8 & 0xff) - 1
        bits = [int(bit) for bit in listed.split(",") if bit.strip().isdigit()]
        return sum(1 << bit for bit in bits if bit < FIRST_FIXED) or every


def counters_of(cpu_id: str, entries: list[Entry]) -> Counters:
    if cpu_id.startswith("0x"):
        return Counters(6, {ARM_CYCLES: 1 << FIRST_FIXED})
    if not cpu_id.startswith("GenuineIntel"):
        return Counters(6, {})
    widths = [len(entry["Counter"].split(",")) for entry in entries
              if "Counter" in entry and entry.get("Unit", "") in ("", "cpu_core")]
    return Counters(max(widths, default=4),
                    {INSTRUCTIONS: 1 << FIRST_FIXED, CYCLES: 2 << FIRST_FIXED})


def describe(entry: Entry) -> str:
    text = entry.get("BriefDescription") or entry.get("PublicDescription") or ""
    return " ".join(text.split()).removesuffix(".")


def core_events(entries: list[Entry], counters: Counters, is_arm: bool) -> list[Event]:
    events = {}
    for entry in entries:
        if "EventName" not in entry or entry.get("Unit", "") not in CORE_UNITS:
            continue
        config = number(entry["EventCode"]) if is_arm else encode_x86(entry)
        has_register = entry["EventName"].upper() not in ARCHITECTURAL and "MSRIndex" in entry
        event = Event(entry["EventName"], CORE_UNITS[entry.get("Unit", "")], describe(entry),
                      config, number(entry.get("MSRValue", "0")) if has_register else 0,
                      counters.of(entry.get("Counter", ""), config),
                      number(entry.get("SampleAfterValue", "0")), number(entry.get("PEBS", "0")))
        events[event.name.lower(), event.pmu] = event
    return list(events.values())
