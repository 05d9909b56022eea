# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux's pmu-events as perf itself reads them, to hold opmux's reading against."""

import importlib
import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opmux"
TREE = CACHE / "pmu-events"
needs_tables = pytest.mark.skipif(not (CACHE / "pmu-tables").exists() or not TREE.exists(),
                                  reason="the vendors' tables are missing: scripts/pmu-tables")

MODELS = {
    "GenuineIntel-6-55-4": "x86/skylakex", "GenuineIntel-6-6A-6": "x86/icelakex",
    "GenuineIntel-6-8F-8": "x86/sapphirerapids", "GenuineIntel-6-CF-2": "x86/emeraldrapids",
    "AuthenticAMD-25-11-1": "x86/amdzen4", "AuthenticAMD-26-2-1": "x86/amdzen5",
    "0x00000000413fd0c1": "arm64/arm/neoverse-n1", "0x00000000411fd401": "arm64/arm/neoverse-v1",
    "0x00000000410fd490": "arm64/arm/neoverse-n2-v2",
    "0x00000000410fd4f0": "arm64/arm/neoverse-n2-v2",
}

# As the kernel's x86 PMUs publish them in sysfs.
FORMATS = {"event": (0, [*range(8), *range(32, 36)]), "umask": (0, range(8, 16)), "edge": (0, [18]),
           "any": (0, [21]), "inv": (0, [23]), "cmask": (0, range(24, 32)),
           "offcore_rsp": (1, range(64)), "ldlat": (1, range(16)), "frontend": (1, range(24))}


@cache
def entries(model: str) -> list[Any]:
    """The objects of perf's jevents.py."""
    sys.path.insert(0, str(TREE))
    jevents = importlib.import_module("jevents")
    jevents.preprocess_arch_std_files(str(TREE / "arch" / model.split("/")[0]))
    return [entry for path in sorted((TREE / "arch" / model).glob("*.json"))
            if path.name not in ("metricgroups.json", "counter.json")
            for entry in jevents.read_json_events(str(path), "")]


def encode(terms: str, is_arm: bool) -> tuple[int, int, int]:
    """config, config1 and the period."""
    values = {name: int(value, 0) for name, value in re.findall(r"(\w+)=(\w+)", terms)}
    period, words = values.pop("period", 0), [0, 0]
    for name, value in values.items():
        word, bits = (0, range(16)) if is_arm else FORMATS[name]
        words[word] |= sum((value >> place & 1) << bit for place, bit in enumerate(bits))
    return words[0], words[1], period
