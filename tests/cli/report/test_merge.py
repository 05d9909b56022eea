# SPDX-License-Identifier: GPL-2.0-or-later
"""Several --session-dir options, on sessions whose contents are known exactly."""

import math

import pytest
from pytest import approx

from replays import Trace
from sessions import make_session


def machine(sh, name, events, *content):
    """Each starts at another time, as real ones do."""
    later = ("later", int.from_bytes(name.encode(), "big"))
    make_session(sh, [later, *(("event", *event) for event in events), *content], directory=name)
    return f"--session-dir={name}"


def rows(report):
    return sorted((row["symbol"], *(event["estimate"] for event in row["events"]))
                  for row in report["symbols"])


def test_each_is_scaled_by_its_own_share_whatever_its_count_and_order(sh):
    app = ("image", "/bin/app")
    a = machine(sh, "a", [("x", 10, 0), ("y", 10, 1)], app, ("symbol", "f", 100, 20))
    b = machine(sh, "b", [("y", 5, -1), ("x", 50, -1)], app, ("symbol", "f", 5, 300))
    report = sh.report("-l", a, b)

    assert [(event["name"], event["estimate"]) for event in report["events"]] == [
        ("x", 40000), ("y", 2500)]
    assert rows(report) == [("f", 40000, 2500)]
    assert report["warnings"] == []


def test_binaries_match_by_build_id(sh):
    def host(name, build, path):
        return machine(sh, name, [("x", 10, -1)], ("build", build), ("image", path),
                       ("symbol", "f", 10))

    report = sh.report("-l", host("a", "11", "/bin/app"), host("b", "11", "/opt/app"),
                       host("c", "22", "/bin/app"))

    assert rows(report) == [("f", 1000), ("f", 2000)]
    assert "different builds of app" in report["warnings"][0]


def test_what_is_not_shared_is_named(sh):
    app = ("image", "/bin/app")
    a = machine(sh, "a", [("x", 10, -1), ("y", 10, -1)], app, ("symbol", "f", 10, 10))
    b = machine(sh, "b", [("z", 10, -1), ("x", 10, -1)], app, ("symbol", "f", 10, 10))
    c = machine(sh, "c", [("w", 10, -1)], app, ("symbol", "f", 10))
    report = sh.report(a, b)

    assert [event["name"] for event in report["events"]] == ["x"]
    assert "y (not in b), z (not in a)" in report["warnings"][0]
    assert "share no event" in sh.refused("opreport", a, c)
    assert "absent" in sh.refused("opreport", a, "--session-dir=absent")


def test_nothing_counts_twice_without_a_warning(sh):
    a = machine(sh, "a", [("x", 10, -1)], ("image", "/bin/app"), ("symbol", "f", 10))
    sh.run("cp", "-r", "a", "copy")

    assert sh.report(a, "--session-dir=./a/")["events"][0]["estimate"] == 1000
    assert "counts twice" in sh.report(a, "--session-dir=copy")["warnings"][0]


@pytest.mark.unsanitized("AddressSanitizer holds on to freed memory")
def test_a_hundred_sessions_add_up_in_the_memory_of_ten(sh):
    Trace("frame7").write(sh.directory / "trace")
    dirs = [f"--session-dir={seed}" for seed in range(100)]
    for seed, option in enumerate(dirs):
        sh.run("replay", "trace", option, f"--seed={seed}", f"--samples={1000 + 10 * seed}",
               "--counters=1")
    parts = [sh.report("-l", option) for option in dirs]
    merged = sh.report("-l", *dirs)

    for index, event in enumerate(merged["events"]):
        alone = [part["events"][index] for part in parts]
        assert event["estimate"] == approx(sum(one["estimate"] for one in alone), abs=100)
        assert event["high"] - event["low"] >= 0.8 * math.hypot(
            *(one["high"] - one["low"] for one in alone))
    for name, *estimates in rows(merged):
        alone = [row[1:] for part in parts for row in rows(part) if row[0] == name]
        assert estimates == approx([sum(column) for column in zip(*alone)], abs=100)
    ten, hundred = (sh.peak_kilobytes("opreport", "-l", *dirs[:count]) for count in (10, 100))
    assert hundred < ten + 1024


def test_a_mixture_of_scopes_is_pointed_out(sh):
    def host(name, *scope):
        return machine(sh, name, [("x", 10, -1)], *scope, ("image", "/app"), ("symbol", "f", 10))

    a, b, c = host("a", ("system",)), host("b", ("system",)), host("c")
    assert sh.report(a, b)["warnings"] == []
    assert "only some of the runs cover the whole system" in sh.report(a, c)["warnings"][0]
