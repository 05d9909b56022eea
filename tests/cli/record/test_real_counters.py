# SPDX-License-Identifier: GPL-2.0-or-later
"""The self-test, counters that lie, and sysfs's scales, with a PMU that is mounted over sysfs's."""

import subprocess
from pathlib import Path

import pytest

from harness import SANITIZED, program

DEVICES = "/sys/bus/event_source/devices"
# The second is the kernel's software PMU, whose event 2 is page faults.
PMUS = {"cpu/type": "4", "cpu/format/event": "config:0-7", "cpu/events/rare": "event=0x77",
        "meter/type": "1", "meter/format/event": "config:0-7",
        "meter/events/energy": "event=2", "meter/events/energy.scale": "2.5e-7",
        "meter/events/energy.unit": "Joules",
        "meter/events/fourfold": "event=2", "meter/events/fourfold.scale": "4"}


@pytest.fixture
def liar(sh):
    if SANITIZED:
        pytest.skip("the sanitizer must be the first library")
    library = sh.directory / "pretend_pmu.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library,
                    Path(__file__).with_name("pretend_pmu.c")], check=True)
    sh.env["LD_PRELOAD"] = str(library)


@pytest.fixture
def mounted(sh):
    for path, content in PMUS.items():
        (sh.directory / "pmus" / path).parent.mkdir(parents=True, exist_ok=True)
        (sh.directory / "pmus" / path).write_text(content)
    prefix = ["unshare", "-m", "sh", "-c", f'mount --bind pmus {DEVICES} && exec "$@"', "sh"]
    if sh.run(*prefix, "true", status=None).returncode:
        pytest.skip("no permission to mount")
    return prefix


@pytest.mark.unsanitized("its shadow memory adds page faults to the known number")
def test_the_self_test_passes_with_software_events(sh):
    said = sh.run("opcontrol", "--self-test", status=None).stdout
    assert "Software events: can be trusted" in said, said
    assert said.count("\nok ") >= 4 and said.startswith("```\n") and said.endswith("```\n")


def test_the_self_test_fails_where_counters_lie(sh, liar, mounted):
    sh.env["LIE"] = "faults"
    said = sh.run(*mounted, "opcontrol", "--self-test", status=1).stdout
    assert "FAILED  page faults: -100.0%" in said and "ok      CPU time:" in said
    assert "FAILED  instructions: the counter of instructions runs but does not count" in said
    assert "Hardware events: CANNOT be trusted" in said


def test_a_dead_counter_is_refused_and_the_default_avoids_it(sh, liar, mounted):
    assert "does not count" in sh.refused(*mounted, "opcontrol", "--event=cycles", "--", "true")
    sh.run(*mounted, "opcontrol", "--", "true")
    assert sh.report()["events"][0]["name"] == "cpu-clock"


def test_a_silent_counter_is_never_exactly_zero(sh, liar, mounted):
    said = sh.run(*mounted, "opcontrol", "--event=rare", "--", program("faults"), 4000).stderr
    event = sh.report("--summary")["events"][0]
    assert "0 or more" in said and not event["exact"] and "hypervisor" in event["warnings"][0]


def test_scales_and_units_are_applied(sh, mounted):
    said = sh.run(*mounted, "opcontrol", "--event=page-faults,meter.energy,meter.fourfold", "--",
                  program("faults"), 8000).stderr
    faults, energy, fourfold = sh.report("--summary")["events"]
    assert energy["estimate"] == pytest.approx(faults["estimate"] / 4, rel=0.01)
    assert fourfold["estimate"] == pytest.approx(faults["estimate"] * 4, rel=0.01)
    assert energy["unit"] == "microJoules" and "meter.energy is microJoules" in said
