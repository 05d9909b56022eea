# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes a rolling session of any length out of one run, by giving each copy a later start."""

import json
from pathlib import Path
from typing import Iterable

from run_bytes import DESCRIPTION, block, join, split, stored_blocks


def repeat_run(session: Path, origin: int, period: int, kept: Iterable[int]) -> list[Path]:
    """Replaces the session's run. Segment n, from 0, starts n periods after the origin."""
    [original] = session.glob("run-*.opmux")
    run = original.read_bytes()
    description = json.loads(next(split(run))[1][0])
    blocks = stored_blocks(run)
    rest = run[len(next(blocks)) + len(next(blocks)):]
    original.unlink()
    paths = []
    for n in kept:
        fields = {"wall_origin": origin, "continues": n > 0, **description,
                  "wall_start": origin + n * period}
        head = block(DESCRIPTION, json.dumps(fields, separators=(",", ":")).encode())
        paths.append(session / f"run-{n + 1:06}.opmux")
        paths[-1].write_bytes(join([head, head], version=2) + rest)
    return paths
