# SPDX-License-Identifier: GPL-2.0-or-later
"""opcontrol with the driver, and without a module to load."""

from pytest import approx

from guests import boot

guest = boot("opcontrol.sh")


def assert_faults(report, engine, faults):
    assert report["engine"] == engine
    found = {row["symbol"]: row["events"][0]["estimate"] for row in report["symbols"]}
    for share in 50, 30, 20:
        assert found[f"fault_{share}"] == approx(faults * share / 100, rel=0.01)


def test_init_loads_and_mounts_once(guest):
    guest.text("init")
    guest.text("init.again")
    assert guest.text("init.presence").split() == ["oprofile", "/dev/oprofile", "oprofilefs"]


def test_deinit_stops_unmounts_and_unloads(guest):
    guest.text("deinit")
    assert guest.text("deinit.presence") == ""


def test_daemon_runs_on_the_driver(guest):
    guest.text("daemon.start")
    assert "driver" in guest.text("daemon.status")
    assert guest.files("daemon.files") == {"enable": 1, "time_slice": 7}
    guest.text("daemon.dump")
    assert_faults(guest.json("daemon.dumped"), "driver", 2000)


def test_daemon_records_nothing_while_stopped(guest):
    assert guest.text("daemon.stopped") == "0"
    assert guest.json("daemon.ended")["complete"]
    assert_faults(guest.json("daemon.ended"), "driver", 4000)


def test_auto_loads_the_driver_and_follows_hotplug(guest):
    assert guest.json("hotplug")["complete"]
    assert_faults(guest.json("hotplug"), "driver", 4000)


def test_only_a_cpu_that_came_online_is_said_to(guest):
    said = [label for label in ("daemon.ended", "hotplug", "callgraph")
            if "came online" in " ".join(guest.json(label)["warnings"])]
    assert said == ["hotplug"]


def test_driver_records_call_graphs(guest):
    report = guest.json("callgraph")
    rows = {row["symbol"]: row for row in report["symbols"] if row["image"].endswith("call_tree")}
    callers = {call["symbol"]: call["events"][0]["estimate"] for call in rows["touch"]["callers"]}
    assert report["engine"] == "driver"
    assert callers == approx({"left": 600, "descend": 400}, rel=0.02)
    assert rows["descend"]["inclusive"][0]["estimate"] == approx(400, rel=0.02)
    assert rows["right"]["inclusive"][0]["estimate"] == approx(400, rel=0.02)


def test_auto_follows_a_command_with_the_driver(guest):
    assert guest.json("command")["engine"] == "driver"


def test_driver_engine_says_why_it_cannot_load(guest):
    message = guest.error("no_module.driver")
    assert len(message.splitlines()) == 1
    assert "module" in message and "--engine=perf" in message


def test_auto_falls_back_to_perf(guest):
    assert_faults(guest.json("no_module.auto"), "perf", 2000)
