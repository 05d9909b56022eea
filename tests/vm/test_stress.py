# SPDX-License-Identifier: GPL-2.0-or-later
"""Many lives of the module, under races. Any kernel warning fails the guest."""

import os
from collections import Counter

from guests import boot

ROUNDS = int(os.environ.get("OPMUX_STRESS_ROUNDS", 10))
guest = boot("stress.sh", "--cpus", "2", "--append", "slub_debug=FZPU", arguments=str(ROUNDS))


def test_every_round_ends_with_sound_records(guest):
    print(f"{guest.text('rounds')} rounds, {guest.text('unplugged')} CPU hotplugs")
    assert int(guest.text("rounds")) == ROUNDS
    assert int(guest.text("unplugged")) >= ROUNDS / 10
    assert guest.text("complaints") == ""


def test_nothing_leaks(guest):
    before, recording, after = (
        Counter(guest.files(f"objects.{when}")) for when in ("before", "recording", "after"))
    print(f"{(recording - before).total()} slab objects while recording")
    assert (recording - before)["perf_event_alloc"], "the traces miss the module's objects"
    # These also describe free address ranges; a leaked vmalloc() shows in its other objects.
    del after["alloc_vmap_area"]
    assert dict(after - before) == {}
