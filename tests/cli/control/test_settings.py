# SPDX-License-Identifier: GPL-2.0-or-later
"""OProfile's settings, and the files that hold settings, presets and events."""

import pytest

OPROFILE_DAEMONRC = """\
SESSION_DIR=/nonexistent/samples
CHOSEN_EVENTS_0=CPU_CLK_UNHALTED:100000:0:1:1
NR_CHOSEN=1
SEPARATE_LIB=1
SEPARATE_KERNEL=0
SEPARATE_THREAD=1
SEPARATE_CPU=0
VMLINUX=/nonexistent/vmlinux
IMAGE_FILTER=/a,/b
BUF_SIZE=65536
BUF_WATERSHED=1024
CPU_BUF_SIZE=0
CALLGRAPH=0
KERNEL_RANGE=ffffffff81000000,ffffffff81e00000
XENIMAGE=none
"""

SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "comments": lambda text: ("# top\n\n" + text.replace("\n", " # why\n\n")).encode(),
    "spaces": lambda text: text.replace("=", " = ").replace("\n", " \n\t").encode(),
    "case": lambda text: text.swapcase().encode(),
    "unfinished": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def daemonrc(sh):
    (sh.directory / "state").mkdir()
    return sh.directory / "state/daemonrc"


def status(sh):
    lines = sh.run("opcontrol", "--status", "--session-dir=nothing").stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines[1:])


def test_oprofiles_daemonrc_is_read_and_written_back(sh, daemonrc):
    daemonrc.write_text(OPROFILE_DAEMONRC)
    assert status(sh).items() >= {
        "Event 0": "CPU_CLK_UNHALTED:100000:0:1:1", "Separate options": "library thread",
        "vmlinux file": "/nonexistent/vmlinux", "Image filter": "/a,/b", "Buffer size": "65536",
    }.items()
    sh.run("opcontrol", "-c", "4")
    assert daemonrc.read_text() == OPROFILE_DAEMONRC.replace("GRAPH=0", "GRAPH=4")
    assert "--no-vmlinux" in sh.refused("opcontrol", "--start")


def test_unknown_keys_are_kept_and_surplus_events_dropped(sh, daemonrc):
    daemonrc.write_text('CHOSEN_EVENTS_0="cpu-clock"\nCHOSEN_EVENTS_1=task-clock\nNR_CHOSEN=1\n'
                        "XENIMAGE=/boot/xen\n")
    sh.run("opcontrol", "--counters=2")
    text = daemonrc.read_text()
    assert "\nCHOSEN_EVENTS_0=cpu-clock\nNR_CHOSEN=1\n" in text
    assert text.endswith("\nCALLGRAPH=0\nXENIMAGE=/boot/xen\n")


@pytest.mark.parametrize("value, shown", [
    ("library,kernel,", "library kernel"), ("kernel", "library kernel"), ("none,", "none"),
    ("Thread, lib", "library thread"), ("all", "library kernel thread cpu"),
])
def test_separate_replaces_the_earlier_choice(sh, value, shown):
    sh.run("opcontrol", "-p", "cpu")
    sh.run("opcontrol", f"--separate={value}")
    assert status(sh)["Separate options"] == shown


def test_paths_become_absolute_and_can_be_taken_back(sh, daemonrc):
    (sh.directory / "a kernel").touch()
    sh.run("opcontrol", "--vmlinux=./a kernel", "-i", "app,/lib/c", "--event=cpu-clock")
    assert status(sh)["vmlinux file"] == f"{sh.directory}/a kernel"
    assert status(sh)["Image filter"] == f"{sh.directory}/app,/lib/c"
    sh.run("opcontrol", "--no-vmlinux", "--image=all", "--event=default")
    assert "NR_CHOSEN=0\n" in daemonrc.read_text()
    assert "VMLINUX=none\nIMAGE_FILTER=\n" in daemonrc.read_text()
    sh.run("opcontrol", "--vmlinux=kallsyms")
    assert "VMLINUX=\n" in daemonrc.read_text()


@pytest.mark.parametrize("option, cause", [
    ("--vmlinux=gone", "No such file"), ("--vmlinux=.", "plain file"),
    ("--separate=core", "'core'"), ("--image=,", "no file"), ("--image=a #b", "stored"),
    ("--kernel-range=20,10", "lower first"), ("--kernel-range=c000", "START,END"),
    ("--verbose", "--start"), ("--verbose=loud", "'loud'"), ("--event-file=gone", "gone"),
    ("--xen=/boot/xen", "--xen is obsolete"), ("--ctr0-event=X", "--ctr0-event is obsolete"),
    ("--timer", "--timer belongs to Android"), ("--verbose-log=all", "Android"),
])
def test_a_refused_option_stores_nothing(sh, daemonrc, option, cause):
    assert cause in sh.refused("opcontrol", "-c", "3", option)
    assert not daemonrc.exists()


@pytest.mark.parametrize("name", ["CPU_CLK_UNHALTED", "CPU_CYCLES", "CYCLES"])
def test_cycles_without_a_pmu_are_refused_with_a_remedy(sh, name):
    if sh.run("ophelp", "-r").stdout != "timer\n":
        pytest.skip("this machine has a PMU")
    assert "use cpu-clock" in sh.refused("opcontrol", f"--event={name}:100000:0:1:1")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files_mean_the_same_however_they_are_saved(sh, daemonrc, spelling):
    def save(path, text):
        path.write_bytes(SPELLINGS[spelling](text))

    save(daemonrc, "CHOSEN_EVENTS_0=cpu-clock\nSEPARATE_CPU=1\nVMLINUX=none\nCALLGRAPH=4\n")
    assert {key: value.lower() for key, value in status(sh).items()}.items() >= {
        "Event 0": "cpu-clock", "Separate options": "cpu", "vmlinux file": "none",
        "Call-graph depth": "4"}.items()

    save(sh.directory / "events", "page-faults:10\ncpu-clock, minor-faults,\n")
    save(sh.directory / "preset", "preset a = page-faults:10\npreset a = cpu-clock,minor-faults\n")
    plan = sh.run("opcontrol", "--plan", "-e", "page-faults:10,cpu-clock,minor-faults").stdout
    for option in ("--event-file=events", "--preset=preset"):
        assert sh.run("opcontrol", "--plan", option).stdout == plan


def test_an_event_file_adds_to_the_calls_events_and_names_a_bad_line(sh):
    path = sh.directory / "events"
    path.write_text("page-faults\n")
    sh.run("opcontrol", "--event=task-clock")
    sh.run("opcontrol", "--event=cpu-clock", "--event-file=events")
    assert [value.split(":")[0] for key, value in status(sh).items()
            if key.startswith("Event")] == ["cpu-clock", "page-faults"]
    path.write_text("# nothing\n")
    assert "no events" in sh.refused("opcontrol", "--event-file=events")
    path.write_text("cpu-clock\r\n\r\npage-fault\r\n")
    assert "events, line 3: unknown event" in sh.refused("opcontrol", "--event-file=events")


def test_reset_leaves_the_original_oprofiles_samples(sh):
    sample = sh.directory / "old/samples/current/{root}/bin/ls/{dep}/{root}/bin/ls/TIMER.0.0"
    sample.parent.mkdir(parents=True)
    sample.write_bytes(b"DAE\n")
    assert "original OProfile" in sh.run("opcontrol", "--reset", "--session-dir=old").stderr
    assert sample.read_bytes() == b"DAE\n"
