# SPDX-License-Identifier: GPL-2.0-or-later
"""The files of oprofilefs, as docs/driver.md describes them."""

import pytest

from guests import boot

guest = boot("files.sh")

DEFAULTS = {
    "abi_version": 1, "backtrace_depth": 0, "buffer_size": 131072, "buffer_watershed": 32768,
    "cpu_buffer_size": 8192, "enable": 0, "pointer_size": 8, "time_slice": 1,
    "auto_time_slice": 1, "budget": 50000, "max_sample_rate": 0, "user_stack_size": 0}
MACHINES = [{"counters": 0, "cpu_type": "timer"}, {"counters": 6, "cpu_type": "arm/armv8"}]
EVENT_SETTINGS = ("enabled event count precise unit_mask extra kernel user type config config1 "
                  "config2 set "
                  "extra_sets auto_count")
EVENT_TOTALS = "counted time_running time_total"
STATS = ("multiplex_counter event_lost_overflow sample_lost_no_mm sample_lost_no_mapping "
         "bt_lost_no_mapping")
CPU_STATS = ("sample_received sample_lost_overflow sample_lost_nested sample_lost_no_mm "
             "sample_invalid_eip backtrace_aborted slice_merged throttled no_counter "
             "multiplex_counter slice_overrun")
STAT_DIRECTORIES = ["stats", "stats/cpu0", "stats/cpu1"]
PACES = ["paces/0", "paces/1", "paces/2"]


def paths(directories, names):
    return [f"{directory}/{name}" for directory in directories for name in names.split()]


STAT_FILES = paths(STAT_DIRECTORIES[:1], STATS) + paths(STAT_DIRECTORIES[1:], CPU_STATS)


def machine(guest):
    return {name: guest.files("defaults")[name] for name in MACHINES[0]}


def event_defaults(guest, directories):
    counters = machine(guest)["counters"]
    files = dict.fromkeys(paths(directories, f"{EVENT_SETTINGS} {EVENT_TOTALS}"), 0)
    for n in directories:
        files |= {f"{n}/type": 4, f"{n}/set": n // counters if counters else 0}
    return files


def assert_all_refused(guest, group, *messages):
    labels = [label for label in guest.shown if label.startswith(f"{group}:")]
    assert labels
    for label in labels:
        assert guest.error(label).endswith(messages), label
    for label in guest.shown:
        if label.startswith(f"kept:{group}:"):
            guest.text(label)


def test_files_and_modes(guest):
    assert guest.text("magic") == "6f70726f"
    assert guest.files("modes") == {
        **dict.fromkeys([*map(str, range(32)), *STAT_DIRECTORIES, "paces", *PACES], 755),
        **dict.fromkeys(paths(PACES, "enabled kernel user type config config2"), 644),
        **dict.fromkeys([*DEFAULTS, "counters", "buffer", *paths(range(32), EVENT_SETTINGS)], 644),
        **dict.fromkeys(paths([*range(32), *PACES], "config1"), 600),
        **dict.fromkeys(paths(range(32), EVENT_TOTALS), 400),
        **dict.fromkeys(STAT_FILES, 444),
        **dict.fromkeys(["abi_version", "cpu_type", "pointer_size", "last_error"], 444),
        **dict.fromkeys(["follow_command", "follow_process", "follow_cgroup"], 200),
        "dump": 666, "clear_events": 200}


def test_defaults(guest):
    assert machine(guest) in MACHINES
    assert guest.files("defaults") == (DEFAULTS | machine(guest)
                                       | event_defaults(guest, range(32))
                                       | dict.fromkeys(STAT_FILES, 0))


def test_settings_read_back(guest):
    assert guest.files("written").items() >= {
        "time_slice": 16, "backtrace_depth": 8, "cpu_buffer_size": 1048576, "counters": 3,
        "auto_time_slice": 0,
        "5/config1": 2**64 - 1, "5/set": 1, "7/set": 31, "9/set": 3,
        "9/event": 8, "9/type": 4, "9/config": 0}.items()


def test_clear_events(guest):
    expected = machine(guest) | event_defaults(guest, [5, 7, 9]) | {"time_slice": 16}
    assert guest.files("cleared").items() >= expected.items()


def test_bad_values_change_nothing(guest):
    assert_all_refused(guest, "invalid", "Invalid argument")
    assert "Invalid argument" in guest.error("offset")
    assert "Invalid argument" in guest.error("watershed_too_large")


def test_read_only_files(guest):
    assert_all_refused(guest, "read_only", "Operation not permitted", "Invalid argument")


def test_settings_are_busy_while_enabled(guest):
    assert_all_refused(guest, "busy", "Device or resource busy")


@pytest.mark.parametrize("who", ["as_user", "without_capability"])
def test_unprivileged_users_only_read_and_dump(guest, who):
    assert_all_refused(guest, f"denied:{who}", "Permission denied", "Operation not permitted")
    assert guest.text(f"{who}.dump") == "1"


def test_one_reader_at_a_time(guest):
    assert "Device or resource busy" in guest.error("second_reader")


@pytest.mark.parametrize("lack", ["no_reader", "no_event", "no_mode"])
def test_incomplete_start_is_refused(guest, lack):
    assert "Invalid argument" in guest.error(f"start.{lack}")


def test_failed_start_unwinds(guest):
    guest.error("start.unknown_event")
    assert guest.files("failed_start")["enable"] == 0
    assert "event 4" in guest.files("failed_start")["last_error"]
    counted = [event.counted for event in guest.events("after_failure").values()]
    assert len(counted) == 4 and min(counted) >= 400
    # A counter that was left behind would add samples.
    assert guest.json("after_failure.records")["samples"][:4] == pytest.approx(counted, abs=20)


def test_poll(guest):
    assert guest.text("poll.idle") == "quiet"
    assert guest.text("poll.dump") == "readable"
    assert guest.text("poll.half_full") == "readable"


def test_killed_reader_stops_sampling(guest):
    assert guest.text("reader.alive") == "1"
    killed = guest.files("reader.killed")
    assert killed["enable"] == 0
    assert killed["0/counted"] >= 400
    assert guest.files("reader.later") == killed


def test_cpu_goes_and_comes_back(guest):
    records = guest.json("hotplug.records")
    assert records["starts"][:2] == [1, 2]
    assert records["cpu_samples"][0] >= 120 and records["cpu_samples"][1] >= 240
    assert 3600 <= guest.events("hotplug")[0].counted == records["counted"][0] < 4800


def test_cpu_comes_after_the_start(guest):
    records = guest.json("late_cpu.records")
    assert records["starts"][:2] == [1, 1]
    assert records["cpu_samples"][1] >= 120


def test_module_stays_while_in_use(guest):
    assert "busy" in guest.error("in_use.umount")
    guest.error("in_use.rmmod")
    guest.error("detached.rmmod")
    guest.text("closed.rmmod")
