# SPDX-License-Identifier: GPL-2.0-or-later
"""Names in kernel modules."""

from guests import boot

guest = boot("modules.sh", "--icount")


def test_a_modules_function_has_its_name_and_image(guest):
    row, = (row for row in guest.json("graph")["symbols"] if row["symbol"] == "on_timer")
    assert row["image"] == "oprofile"
    assert row["inclusive"][0]["samples"] >= 29
