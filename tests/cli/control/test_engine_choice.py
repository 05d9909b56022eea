# SPDX-License-Identifier: GPL-2.0-or-later
"""Choosing an engine where the driver is out of reach; the harness forbids it."""


def test_a_command_does_not_run_if_the_driver_is_insisted_on(sh):
    message = sh.refused("opcontrol", "--engine=driver", "-e", "cpu-clock", "--", "touch", "ran")
    assert "unset it, or use --engine=perf" in message
    assert not (sh.directory / "ran").exists()


def test_init_fails_only_if_the_driver_is_insisted_on(sh):
    assert "perf engine will be used" in sh.run("opcontrol", "--init").stdout
    sh.run("opcontrol", "--engine=driver")
    assert "OPROFILE_NO_DRIVER" in sh.refused("opcontrol", "--init")


def test_buffer_sizes_are_checked_and_stored(sh):
    sh.run("opcontrol", "--session-dir=here", "--buffer-size=4096", "--cpu-buffer-size=0")
    assert "256 to" in sh.refused("opcontrol", "--cpu-buffer-size=255")
    assert "4096" in sh.refused("opcontrol", "--buffer-watershed=4096")
    status = sh.run("opcontrol", "--status").stdout
    assert "Buffer size: 4096\n" in status and "CPU buffer" not in status
