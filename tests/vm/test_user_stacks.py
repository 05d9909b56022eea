# SPDX-License-Identifier: GPL-2.0-or-later
"""The driver's copies of user stacks."""

import json
from operator import itemgetter

import pytest

from folded import faults_in_touch
from guests import boot

guest = boot("user_stacks.sh")


def samples_of_workload(guest, size):
    pid = guest.json(f"truth.{size}")["pid"]
    samples = map(json.loads, guest.text(f"samples.{size}").splitlines())
    return sorted((sample for sample in samples if sample["pid"] == pid), key=itemgetter("time"))


def copies(guest, size):
    return [sample for sample in samples_of_workload(guest, size) if "stack" in sample]


def holds_in_order(words, wanted):
    rest = iter(words)
    return all(word in rest for word in wanted)


@pytest.mark.parametrize("label, message", [
    ("closed", "Invalid argument"), ("unaligned", "Invalid argument"),
    ("too_large", "Invalid argument"), ("short_read", "Invalid argument"),
    ("no_room", "No space left"), ("busy.512", "Device or resource busy")])
def test_refusals(guest, label, message):
    assert message in guest.error(label)


@pytest.mark.parametrize("size", [512, 61440])
@pytest.mark.parametrize("in_kernel", [False, True])
def test_a_copy_holds_the_return_addresses(guest, size, in_kernel):
    returns = guest.json(f"truth.{size}")["returns"]
    chosen = [sample for sample in copies(guest, size) if bool(sample["kernel_depth"]) == in_kernel]
    holding = [n for n, sample in enumerate(chosen) if holds_in_order(sample["stack"], returns)]
    # The others are of the program's start and end.
    assert len(holding) >= max(3, 0.8 * (holding[-1] - holding[0]))
    typical = chosen[holding[len(holding) // 2]]
    assert 0 <= typical["fp"] - typical["sp"] < size


def test_a_copy_replaces_the_walk(guest):
    samples = copies(guest, 512)
    assert max(len(sample["stack"]) for sample in samples) == 512 / 8
    assert all(sample["frames"][sample["kernel_depth"]:] == [sample["ip"]] for sample in samples)
    assert any(sample["lr"] for sample in samples) == (guest.arch == "arm64")


def test_a_copy_ends_with_the_last_readable_page(guest):
    ends = {sample["sp"] + 8 * len(sample["stack"]) for sample in copies(guest, 61440)
            if 0 < len(sample["stack"]) < 61440 / 8}
    assert ends and all(end % 4096 == 0 for end in ends)


def test_copies_wrap_around_the_buffer(guest):
    records = guest.json("wrapped")
    assert records["samples"][0] >= 200
    assert records["samples"][0] + records["lost_samples"] == records["taken"][0]


def test_the_next_reader_gets_no_copies(guest):
    assert samples_of_workload(guest, "") and not copies(guest, "")


def test_stacks_without_frame_pointers_are_those_that_libgcc_finds(guest):
    truth = set(guest.text("frameless.truth").split())
    assert len(truth) == 5
    assert faults_in_touch(guest.text("frameless")) == truth
