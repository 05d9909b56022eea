# SPDX-License-Identifier: GPL-2.0-or-later
"""What tests/cli/control/test_wild_scripts.py leaves out, because it needs the driver or a PMU."""

import re

import pytest

from guests import assert_files_estimate, boot

guest = boot("wild.sh", "--icount", arch="arm64")


def test_listing_the_events_mounts_the_driver(guest):
    assert "CPU_CLK_UNHALTED:" in guest.text("listing")
    assert guest.text("cpu_type") == "arm/armv8."


def test_oprofiles_own_event_names(guest):
    assert int(guest.text("count")) == pytest.approx(1000000, rel=0.04)
    report = guest.text("report")
    periods = re.findall(r"^Counted .* events .* count (\d+)$", report, re.MULTILINE)
    row = re.search(r"^ +(\d+) +\S+ +(\d+) +\S+ instructions$", report, re.MULTILINE)
    for period, samples in zip(periods, row.groups(), strict=True):
        assert int(period) * int(samples) == pytest.approx(200e6, rel=0.1)


def test_codeanalyst_multiplexes_through_the_classic_files(guest):
    assert_files_estimate(3, guest.events("analyst"), [200e6] * 12)
    assert guest.files("analyst.stats")["multiplex_counter"] > 190
    assert guest.text("with_digits") == "32"
    assert guest.text("with_cpu") == "cpu0"
