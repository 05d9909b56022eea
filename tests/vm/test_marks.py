# SPDX-License-Identifier: GPL-2.0-or-later
"""Marks leave the guest through each hardware adapter, and QEMU records them from outside."""

import base64
import subprocess

import pytest

from guests import boot

RECORDER = ("-device edu -chardev null,id=port -device isa-debugcon,chardev=port "
            "-trace memory_region_ops_write -msg timestamp=on -D {directory}/trace")
guest = boot("marks.sh", *(f"--qemu={word}" for word in RECORDER.split()), arch="x86_64")

SENT = [n * 0x9e3779b97f4b % 2**48 for n in range(10000)]
SESSIONS = ["bus", "output", "threads", "direct"]


@pytest.fixture
def report(guest, sh):
    def read(session, view):
        guest.text(session)
        return sh.report(f"--session-dir={guest.directory / session}", view,
                         f"--capture={guest.directory / 'trace'}")

    subprocess.run(["tar", "-C", guest.directory, "--no-same-owner", "-xf", "-"], check=True,
                   input=base64.b64decode(guest.text("sessions")))
    return read


@pytest.mark.parametrize("session", SESSIONS)
def test_events_come_back_complete_and_in_order(report, session):
    marks = report(session, "--marks")["marks"]
    limit = 32 if session == "direct" else 2**48
    for stream in range(4):
        values = [mark["value"] for mark in marks if mark.get("stream") == stream]
        assert values == [value % limit for value in SENT[stream::4]]
    assert {mark["kind"] for mark in marks} == {"event", "begin", "end"}
    threads = {mark["tid"] for mark in marks if mark["kind"] == "begin"} - {0}
    assert len(threads) == {"direct": 0, "threads": 4}.get(session, 1)


@pytest.mark.parametrize("session", SESSIONS)
def test_activities_have_their_names(report, session):
    phases = report(session, "--phases")["phases"]
    assert [(phase["name"], phase["count"]) for phase in phases] == [("batch", 100)]


def test_samples_fall_in_their_phase(report):
    """The output adapter is so slow that the program does little but send."""
    whole = report("output", "--phases")
    assert whole["phases"][0]["events"][0]["samples"] > whole["events"][0]["samples"] / 3


def test_a_refused_port_is_explained(guest):
    assert "0xe9" in guest.error("refused") and "root" in guest.error("refused")


def test_a_missing_device_is_explained(guest):
    assert "/dev/uio9" in guest.error("missing") and "No such file" in guest.error("missing")
