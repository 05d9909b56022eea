# SPDX-License-Identifier: GPL-2.0-or-later
"""`make soak`. Any kernel warning, hang or crash fails the guest."""

import os
from collections import Counter

from guests import boot

SECONDS = int(os.environ.get("OPMUX_SOAK_SECONDS", 420))
guest = boot("soak.sh", "--cpus", "2", arguments=str(SECONDS), timeout=SECONDS + 2400)


def test_recordings_end_well_or_are_refused(guest):
    attempts = [line.split(maxsplit=4) for line in guest.text("attempts").splitlines()]
    recorded = Counter((engine, kind) for engine, kind, status, *_ in attempts if status == "0")
    print(f"{recorded.total()} of {len(attempts)} recorded;",
          sum(attempt[3] != "0" for attempt in attempts), "spoke of throttling;",
          guest.text("unplugged"), "hotplugs;", guest.text("removed"), "cgroups removed")
    assert [attempt for attempt in attempts if attempt[2] not in ("0", "1")] == []
    assert {engine for engine, _ in recorded} == {"driver", "perf"}
    assert len({kind for _, kind in recorded}) == 4
    assert recorded.total() >= len(attempts) / 2
    assert int(guest.text("unplugged")) and int(guest.text("removed"))
