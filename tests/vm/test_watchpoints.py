# SPDX-License-Identifier: GPL-2.0-or-later
"""32 watchpoints with 32 different known counts, on x86's four debug registers."""

from guests import assert_files_estimate, assert_reports_estimate, boot

guest = boot("watchpoints.sh", "--icount", arch="x86_64")
# Each set has some 320 turns, so one turn more or less at either end of the run is worth 0.3%.
TOLERANCE = 2
# Those of one set differ by a tenth or more, and so cannot be confused.
WRITES = [1600 * (32 + n) for low in range(8) for n in (low, 15 - low, 16 + low, 31 - low)]


def test_one_watchpoint_is_exact(guest):
    assert guest.events("alone")[0].counted == 25 * 32


def test_totals_from_the_files(guest):
    assert_files_estimate(TOLERANCE, guest.events("files"), WRITES)


def test_totals_through_opcontrol(guest):
    report = guest.json("opcontrol")
    assert (report["engine"], report["sets"]) == ("driver", 8)
    assert_reports_estimate(TOLERANCE, report, WRITES)


def test_samples_in_nmi_context(guest):
    assert guest.json("nmi.records")["samples"][0] >= guest.events("nmi")[0].counted > 10


def test_variables_of_a_command_are_watched_by_name(guest):
    report = guest.json("command")
    assert report["engine"] == "driver"
    assert [event["estimate"] for event in report["events"]] == [20 * 32, 20 * 33]
