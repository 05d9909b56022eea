# SPDX-License-Identifier: GPL-2.0-or-later
"""Unwinding on arm64, where a leaf keeps its return address in a register."""

import pytest

from folded import assert_spinning_is_whole, faults_in_touch
from guests import boot

guest = boot("stacks.sh", arch="arm64")


@pytest.mark.parametrize("engine", ["perf", "driver"])
def test_frames_are_those_that_libgcc_finds(guest, engine):
    truth = set(guest.text(f"truth.{engine}").split())
    assert len(truth) == 5
    assert faults_in_touch(guest.text(f"faults.{engine}")) == truth


def test_generated_code_is_crossed_by_its_frame_pointer(guest):
    assert faults_in_touch(guest.text("generated")) == {"?;?;?;main;generate;?;probe;touch"}


def test_every_instruction_unwinds(guest):
    assert_spinning_is_whole(guest.text("spin"))
