# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the file: a line of JSON that lists the CPUs, then each model as JSON through zlib."""

import json
import os
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import events, source, topdown

VERSION = 1


def without_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    """Codes are text, since JSON's integers are signed."""
    return {key: hex(value) if key.startswith("config") else value
            for key, value in fields.items() if value}


def model_of(architecture: Path, name: str, cpu_id: str) -> bytes:
    is_arm = architecture.name == "arm64"
    entries = source.read_model(architecture, name)
    counters = events.counters_of(cpu_id, entries)
    core = events.core_events(entries, counters, is_arm)
    metrics = topdown.metrics_of(entries, core, is_arm)
    return json.dumps({
        "counters": counters.general,
        "cycles": counters.of("", events.ARM_CYCLES if is_arm else events.CYCLES),
        "instructions": counters.of("", events.INSTRUCTIONS),
        "events": [without_defaults(asdict(event)) for event in core],
        "metrics": [without_defaults(asdict(metric)) for metric in metrics],
    }, separators=(",", ":")).encode()


def write(tables: Path, output: Path) -> None:
    body = bytearray()
    cpus: list[dict[str, Any]] = []
    models: dict[str, dict[str, int]] = {}
    for architecture in tables / "arch" / "x86", tables / "arch" / "arm64":
        for cpu_id, name in source.read_map(architecture):
            if name not in models:
                text = model_of(architecture, name, cpu_id)
                packed = zlib.compress(text, 9)
                models[name] = {"offset": len(body), "packed": len(packed), "size": len(text)}
                body += packed
            cpus.append(dict(id=cpu_id, model=name.rpartition("/")[2], **models[name]))
    index = json.dumps({"opmux-pmu-tables": VERSION, "licence": "GPL-2.0", "cpus": cpus})
    output.parent.mkdir(parents=True, exist_ok=True)
    fresh = output.with_name(f"{output.name}.{os.getpid()}")
    fresh.write_bytes(index.encode() + b"\n" + body)
    fresh.rename(output)
