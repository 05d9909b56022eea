# SPDX-License-Identifier: GPL-2.0-or-later
"""Metrics on sessions with known contents; presets and pins on this machine."""

import pytest

from harness import program
from replays import Trace
from reports import on_terminal, records, text
from sessions import make_session

# Totals of 400,000 cycles, 500,000 instructions and 4,000 misses.
SESSION = [
    ("event", "CPU_CLK_UNHALTED", 100, -1),
    ("event", "INST_RETIRED", 100, -1),
    ("event", "cache-misses", 10, -1),
    ("event", "cache", 10, -1),
    ("image", "/bin/app"),
    ("symbol", "fast", 1000, 4000, 0, 10),
    ("symbol", "slow", 3000, 1000, 40, 10),
]


def metrics(holder):
    return {metric["name"]: metric for metric in holder["metrics"]}


def test_built_in_metrics_know_aliases(sh):
    make_session(sh, SESSION)
    report = sh.report("-l")
    assert {name: m["estimate"] for name, m in metrics(report).items()} == {
        "IPC": 1.25, "cache-MPKI": 8}
    assert metrics(report["images"][0])["IPC"]["estimate"] == 1.25
    for row in report["symbols"]:
        ipc = metrics(row)["IPC"]
        assert ipc["low"] < {"fast": 4, "slow": 1 / 3}[row["symbol"]] < ipc["high"] < ipc["low"] * 2
    assert ["IPC", "1.25", "exact"] in [line.split() for line in text(sh, "--summary").split("\n")]
    for kind, truth in ("--summary", [1.25]), ("-l", [1 / 3, 4]):
        assert [float(row["estimate"]) for row in records(sh, kind)
                if (row["event"], row["mode"]) == ("IPC", "metric")] == pytest.approx(truth)


@pytest.mark.parametrize("other", [("instructions", 10, -1, 0, 0), ("INST_RETIRED", 10, -1, 2)])
def test_no_built_in_metric_across_modes_or_from_another_unit_mask(sh, other):
    make_session(sh, [("event", "cycles", 10, -1, 0, 1), ("event", *other), ("image", "/bin/app"),
                      ("symbol", "f", 10, 10)])
    assert sh.report()["metrics"] == []


def test_a_metric_of_the_elapsed_time_is_for_totals_only(sh):
    make_session(sh, SESSION)
    report = sh.report("-l", "--metric=rate=cycles/duration_time")
    assert metrics(report)["rate"]["estimate"] == pytest.approx(400000e9 / report["elapsed_ns"])
    assert [metrics(row)["rate"]["estimate"] for row in report["symbols"]] == [None, None]


def test_events_of_different_runs(sh):
    for event in "cycles", "instructions":
        make_session(sh, [("event", event, 10, -1), ("image", "/bin/app"), ("symbol", "f", 10)])
    report = sh.report("--metric=x=instructions/cycles")
    assert list(metrics(report)) == ["x"]
    assert "metric x combines events of different runs" in report["warnings"]


@pytest.mark.parametrize("expression, value", [
    ("min(cache, 7) + MAX(cache, 7)", 2007), ("d_ratio(1, cache - cache)", 0),
    ("1 if cache > 5 & cache < 5 else 2 if cache | 0 ^ 1 else 1/0", 2),
    ("1 + 2*3 - 4/8 - 1", 5.5), ("-(1-3) * -2", -4), ("1e3*.5", 500), ("8/4/2", 1),
    ("cache-misses", 4000), ("cache-misses-cache", 2000), ("cache-cache-misses", -2000),
    ("{cache-misses}/'CACHE' + \"cycles\"", 400002), ("1/(cache-cache)", None), ("1/(1/0)", None),
])
def test_expressions(sh, expression, value):
    make_session(sh, SESSION)
    assert metrics(sh.report(f"--metric=x={expression}"))["x"]["estimate"] == value


@pytest.mark.parametrize("definition, position", [
    ("x y", 3), ("=1", 1), ("x=", 3), ("x=1+", 5), ("x=(1", 5), ("x=1)", 4), ("x=1 2", 5),
    ("x=2*nothing", 5), ("x={cache", 3), ("x=1e999", 3), ("x=1.2.3", 3), ("é=\x1b", 3),
    ("x=" + "(" * 400, 35), ("x=" + "-" * 400, 35), ("x=" + "1+" * 999, 1001),
])
def test_malformed_metrics(sh, definition, position):
    make_session(sh, SESSION)
    for command in ["opreport"], ["opcontrol", "--plan"]:
        assert f" at position {position}: " in sh.refused(*command, f"--metric={definition}")


def test_ambiguous_names_take_a_mode(sh):
    make_session(sh, [("event", "e", 10, -1, 0, 1), ("event", "e", 10, -1, 0, 0),
                      ("image", "/bin/app"), ("symbol", "f", 40, 10)])
    assert "several events" in sh.refused("opreport", "--metric=x=e")
    assert metrics(sh.report("--metric=x=e:u/e:uk"))["x"]["estimate"] == 0.25


def test_unmeasured_operand(sh):
    make_session(sh, [("event", "a", 10, 0), ("event", "b", 10, 1), ("slices", 1),
                      ("image", "/bin/app"), ("symbol", "f", 40, 10)])
    report = sh.report("-l", "--metric=x=a+0*b")
    assert metrics(report)["x"]["estimate"] is metrics(report["symbols"][0])["x"]["low"] is None
    assert "n/a" in text(sh, "--summary", "--metric=x=a/b")


def test_intervals_of_repeated_operands_and_doubtful_denominators(sh):
    make_session(sh, SESSION)
    report = sh.report("-l", "--metric=one=cycles/cycles", "--metric=open=1/(cycles-99999)",
                       "--metric=zero=cycles/cache-misses", "--metric=same=cycles")
    row = next(row for row in report["symbols"] if row["symbol"] == "fast")
    fast = metrics(row)
    assert (fast["one"]["low"], fast["one"]["high"]) == (1, 1)
    assert (fast["open"]["estimate"], fast["open"]["low"], fast["open"]["high"]) == (1, None, None)
    assert fast["zero"]["estimate"] is None
    for end in "low", "high":
        assert fast["same"][end] == pytest.approx(row["events"][0][end], abs=1)


@pytest.mark.parametrize("option", ["-lg", "-c", "-d"])
def test_csv_of_lines_and_calls_has_the_metrics_that_are_asked_for(sh, option):
    make_session(sh, SESSION)
    rows = records(sh, option, "--metric=x=cycles")
    assert [(row["symbol"], row["estimate"], row["percent"]) for row in rows
            if row["event"] == "x"] == [("slow", "300000", ""), ("fast", "100000", "")]


def test_text_has_metrics_only_when_asked(sh):
    make_session(sh, SESSION)
    assert "IPC" not in text(sh, "-l") + text(sh)
    plain, asked = (text(sh, "-l", "-n", *more).split("\n")[0].split()
                    for more in ([], ["--metrics"]))
    assert asked[:8] + asked[-1:] == plain
    low, high = map(float, asked[9].split(".."))
    assert low < float(asked[8]) < high and low < 1 / 3 < high
    screen = on_terminal(sh, 40, "-l", "--metrics")
    assert "IPC" in str(screen) and "cache-MPKI" in str(screen)


@pytest.mark.parametrize("name", ["bzip2", "sqlite"])
def test_intervals_hold_the_true_ratios(sh, name):
    trace, held = Trace(name), []
    trace.write(sh.directory / "trace.tsv")
    pairs = [("Dr", "Ir"), ("Bcm", "Bc"), ("D1mr", "Dr")]
    for seed in range(6):
        sh.run("replay", "trace.tsv", "--counters=4", f"--seed={seed}", f"--session-dir=s{seed}")
        report = sh.report("-l", f"--session-dir=s{seed}",
                           *(f"--metric={a}={a}/{b}" for a, b in pairs))
        for row in report["symbols"]:
            for a, b in pairs:
                top, bottom = (trace.functions[row["symbol"], event] for event in (a, b))
                value = metrics(row)[a]
                if top >= trace.totals[a] / 100 and bottom >= trace.totals[b] / 100:
                    held.append(value["estimate"] is not None and value["low"] <= top / bottom
                                and (value["high"] is None or top / bottom <= value["high"]))
    assert len(held) > 50 and sum(held) >= 0.88 * len(held)


def test_preset_and_metric_are_recorded(sh):
    result = sh.run("opcontrol", "--preset=Overview,os", "--event=faults:10",
                    "--metric=twice=2*page-faults", "--", program("faults"), 4000)
    assert "faults/cpu-s" in result.stderr
    report = sh.report()
    names = [event["name"] for event in report["events"]]
    assert names[0] == "page-faults" and len(names) == len(set(names))
    assert ("cycles" in names) != ("leaves out cycles" in result.stderr)
    assert metrics(report)["twice"]["estimate"] == 2 * report["events"][0]["estimate"]
    assert "twice" in text(sh, "-l")
    assert metrics(sh.report("--metric=twice=2"))["twice"]["estimate"] == 2


def test_preset_file(sh):
    (sh.directory / "mine").write_bytes(
        b"\xef\xbb\xbf# mine\r\n\r\n PRESET\tmine = Page-Faults , task-clock # two\r\n"
        b"Metric r = page-faults / TASK-CLOCK\r\nmetric absent = cycles\r\n")
    result = sh.run("opcontrol", "--preset=mine", "--", program("faults"), 400)
    assert "line 5: left out" in result.stderr
    assert list(metrics(sh.report())) == ["r", "faults/cpu-s"]


@pytest.mark.parametrize("contents, complaint", [
    ("\nevents cycles", "line 2: not understood"), ("# nothing", "lists no events"),
    ("preset a = page-fault", "line 1: "), ("preset a = ,", "no usable event"),
    ("preset a = faults\nmetric b = (", "line 2: bad metric"), ("p\0r\0", "not text"),
])
def test_bad_preset_file(sh, contents, complaint):
    (sh.directory / "mine").write_text(contents)
    assert complaint in sh.refused("opcontrol", "--preset=mine", "--plan")


def test_unusable_presets(sh):
    assert "overview, cache, branch, tlb, os" in sh.refused("opcontrol", "--preset=x", "--plan")
    if sh.run("opcontrol", "--event=cycles", "--plan", status=None).returncode == 0:
        pytest.skip("this machine has a PMU")
    assert "no PMU" in sh.refused("opcontrol", "--preset=branch", "--plan")


def turns(sh, *argv):
    plan = sh.run("opcontrol", "--plan", "--counters=2",
                  "--event=cpu-clock,task-clock,page-faults,minor-faults", *argv).stdout
    return [set(line.split()[3:]) for line in plan.split("\n") if line.strip().startswith("turn ")]


def test_operands_share_a_turn(sh):
    assert {"0", "2"} in turns(sh, "--metric=x=faults/cpu-clock")


def test_pins(sh):
    for event, directory, nr_turns in ("FAULTS", "2", 3), ("major-faults", "4", 4):
        assert [directory in turn for turn in turns(sh, f"--pin={event}")] == [True] * nr_turns


def test_stored_for_the_daemon(sh):
    sh.run("opcontrol", "--setup", "--preset=os", "--pin=faults", "--metric=a=1", "--metric=b=2")
    assert "position 3" in sh.refused("opcontrol", "--setup", "--metric=c=")
    status = sh.run("opcontrol", "--status").stdout
    assert "Presets: os\nPinned: faults\nMetrics: a=1;b=2\n" in status
    sh.run("opcontrol", "--setup", "--metric=none")
    assert "Metrics" not in sh.run("opcontrol", "--status").stdout
