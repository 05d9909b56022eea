# SPDX-License-Identifier: GPL-2.0-or-later
"""Unwinding on arm64, where a leaf keeps its return address in a register."""

from folded import assert_spinning_is_whole, faults_in_touch
from guests import boot

guest = boot("stacks.sh", arch="arm64")


def test_frames_are_those_that_libgcc_finds(guest):
    truth = set(guest.text("truth").split())
    assert len(truth) == 5
    assert faults_in_touch(guest.text("faults")) == truth


def test_generated_code_is_crossed_by_its_frame_pointer(guest):
    assert faults_in_touch(guest.text("generated")) == {"?;?;?;main;generate;?;probe;touch"}


def test_every_instruction_unwinds(guest):
    assert_spinning_is_whole(guest.text("spin"))
