# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport's phases, marks and traces, on sessions whose contents are known exactly."""

import csv
import io
import json
from decimal import Decimal

import pytest

from reports import on_terminal, records, text
from sessions import make_session

MS = 1000000
APP = [("event", "faults", 10, -1), ("task", 7, 7, 0), ("image", "/bin/app")]
STEADY = APP + [("symbol", "main", 100)]  # 100 faults in each millisecond
LEGEND = """\
stream 1 disk
event 0x102 flush
field 0-7 kind
value 2 write
field 8-15 unit
"""


def mark(kind, ms, *rest, task=(7, 7)):
    return ("mark", kind, round(ms * MS), *task, *rest)


def activity(name, begin, end, *inside, task=(7, 7)):
    return [mark("begin", begin, name, task=task), *sum(inside, []),
            mark("end", end, name, task=task)]


def script(kind, ms, name):
    return mark(kind, ms, name, task=(0, 0))


def phases(sh, *argv):
    return {phase["name"]: phase for phase in sh.report("--phases", *argv)["phases"]}


def brief(sh, *argv):
    """Each phase's count, milliseconds and first event."""
    return {name: (p["count"], p["total_ns"] / MS, p["events"][0]["estimate"])
            for name, p in phases(sh, *argv).items()}


def unmatched(sh):
    return {name: (p["count"], p["unmatched_begins"], p["unmatched_ends"])
            for name, p in phases(sh).items()}


def trace(sh, *argv):
    return json.loads(text(sh, "--format=trace", *argv), parse_float=Decimal)


def of_type(events, letter):
    return [event for event in events if event["ph"] == letter]


# One function takes 100 faults a millisecond in "load" and 30 in "commit"; "sync" takes 50 more.
SHARED = APP + [
    ("depth", 4), ("symbol", "main", 0), ("symbol", "fill", 0), ("symbol", "sync", 0),
    ("during", 0, 19), ("stack", "fill,main", 100),
    ("during", 20, 59), ("stack", "fill,main", 30), ("stack", "sync,main", 50),
    *activity("load", 0, 20), *activity("commit", 20, 60),
]


def test_phases_divide_a_shared_function(sh):
    make_session(sh, SHARED)
    assert brief(sh) == {"commit": (1, 40, 3200), "load": (1, 20, 2000)}
    report = sh.report("--phases")
    assert [p["name"] for p in report["phases"]] == ["commit", "load"]
    assert report["lost_marks"] == 0 and report["warnings"] == [] and "symbols" not in report


def test_text_layout(sh):
    make_session(sh, [("event", "faults", 1, -1), *APP[1:], ("symbol", "main", 1),
                      *activity("load", 0, 2), *activity("load", 2, 2.25), mark("end", 9, "stray")])
    assert text(sh, "--phases") == """\
phase  count    total     mean     p50      p90      p99      max
load       2  2.25 ms  1.12 ms  250 us  2.00 ms  2.00 ms  2.00 ms
stray      0     0 ns        -       -        -        -        -

Phase load
  event   estimate  95% interval     %  samples
  faults         2         exact  2.00        2

Phase stray
  Unmatched, and left out: 0 begins, 1 end
"""


def test_rotated_events_are_scaled_and_lined_up(sh):
    make_session(sh, [("event", "z", 10, 0), ("event", "a", 10, 1), ("event", "idle", 10, 2),
                      ("slices", 2), *APP[1:], ("symbol", "main", 1000, 300, 5),
                      *activity("p", 0, 2)])
    z, a, idle = phases(sh)["p"]["events"]
    assert (z["samples"], z["estimate"], a["samples"], a["estimate"]) == (100, 2000, 30, 600)
    assert z["low"] < 2000 < z["high"] and idle["estimate"] is None
    assert "not measured" in text(sh, "--phases")
    assert [row["estimate"] for row in records(sh, "--phases")] == ["2000", "600", ""]


def test_durations_are_exact_in_json_and_csv(sh):
    lengths = [(37 * i) % 200 + 1 for i in range(200)]  # 1 to 200 us, shuffled
    make_session(sh, STEADY + sum((activity("p", i / 4, i / 4 + us / 1000)
                                   for i, us in enumerate(lengths)), []))
    expected = {"count": 200, "total_ns": 20100000, "mean_ns": 100500, "p50_ns": 100000,
                "p90_ns": 180000, "p99_ns": 198000, "max_ns": 200000}
    assert expected.items() <= phases(sh)["p"].items()
    [row] = records(sh, "--phases")
    assert {key: int(row["phase_" + key]) for key in expected} == expected


def test_a_phase_includes_those_inside_it(sh):
    make_session(sh, STEADY + activity("outer", 0, 10, activity("inner", 2, 5),
                                       activity("inner", 6, 7)))
    assert brief(sh) == {"outer": (1, 10, 1000), "inner": (2, 4, 400)}


def test_recursion_counts_time_and_events_once(sh):
    make_session(sh, STEADY + activity("walk", 0, 10,
                                       activity("walk", 2, 8, activity("walk", 3, 4))))
    assert brief(sh) == {"walk": (3, 10, 1000)}


TWO_THREADS = STEADY + [("task", 7, 8, 0), ("image", "/bin/app"), ("symbol", "worker", 10)]


def test_an_activity_covers_only_its_thread(sh):
    make_session(sh, TWO_THREADS + activity("both", 0, 10) + activity("both", 5, 25, task=(7, 8)) +
                 activity("alone", 30, 40, task=(7, 8)))
    assert brief(sh) == {"both": (2, 30, 1200), "alone": (1, 10, 100)}
    assert brief(sh, "tid:7") == {"both": (1, 10, 1000)}


OVERLAPPING = [script("begin", 0, "a"), script("begin", 5, "b"), script("end", 10, "a"),
               script("end", 25, "b")]


def test_scripts_cover_every_task_and_may_overlap(sh):
    make_session(sh, TWO_THREADS + OVERLAPPING)
    assert brief(sh) == {"a": (1, 10, 1100), "b": (1, 20, 2200)}


def test_a_long_relay_of_overlapping_scripts(sh):
    relay = [script(kind, 4 * lap + ms, name) for lap in range(1, 21) for kind, ms, name in [
        ("begin", 0, "a"), ("end", 1, "b"), ("begin", 2, "b"), ("end", 3, "a")]]
    make_session(sh, STEADY + [script("begin", 1, "all"), script("begin", 2, "b"), *relay,
                               script("end", 85, "b"), script("end", 90, "all")])
    assert brief(sh) == {"all": (1, 89, 8900), "a": (20, 60, 6000), "b": (21, 63, 6300)}


def test_nothing_is_paired_across_a_loss(sh):
    make_session(sh, STEADY + activity("p", 0, 10, [mark("loss", 5, 3)]) + activity("p", 20, 22))
    assert brief(sh) == {"p": (1, 2, 200)} and unmatched(sh) == {"p": (1, 1, 1)}
    assert sh.report("--phases")["lost_marks"] == 3
    warnings = sh.run("opreport", "--phases").stderr
    assert "unmatched" in warnings and "3 marks" in warnings


def test_unmatched_marks_are_shown_and_measure_nothing(sh):
    make_session(sh, STEADY + [mark("end", 1, "early")] +
                 activity("outer", 2, 6, [mark("begin", 3, "open")]) +
                 [mark("begin", 7, "moved"), mark("end", 8, "moved", task=(7, 8))])
    assert unmatched(sh) == {"outer": (1, 0, 0), "early": (0, 0, 1), "open": (0, 1, 0),
                             "moved": (0, 1, 1)}
    early = phases(sh)["early"]
    assert early["mean_ns"] is None and early["events"][0]["estimate"] is None


def test_the_phase_tag_narrows_every_report(sh):
    make_session(sh, SHARED)

    def symbols(*argv):
        return {row["symbol"]: row for row in sh.report(*argv)["symbols"]}

    assert {name: row["events"][0]["estimate"]
            for name, row in symbols("-l", "phase:commit").items()} == {"sync": 2000, "fill": 1200}
    assert symbols("-c", "phase:load")["main"]["inclusive"][0]["estimate"] == 2000
    for tag, total in ("phase:load", 2000), ("phase:c*", 3200), ("phase:load,commit", 5200):
        assert sh.report("--summary", tag)["events"][0]["estimate"] == total
    assert list(phases(sh, "phase:load")) == ["load"]


def test_json_has_phases_and_symbols_at_once(sh):
    make_session(sh, SHARED)
    both = sh.report("--phases", "-l")
    assert both["symbols"] == sh.report("-l")["symbols"]
    assert both["phases"] == sh.report("--phases")["phases"]


def test_phases_have_metrics(sh):
    make_session(sh, SHARED)
    metric = "--metric=half=faults/2"
    assert phases(sh, metric)["load"]["metrics"][0]["estimate"] == 1000
    assert [row["estimate"] for row in records(sh, "--phases", metric)
            if row["mode"] == "metric"] == ["1600", "1000"]
    assert text(sh, "--phases", metric).count("\n  half ") == 2


def test_32_events_fit_a_terminal(sh):
    make_session(sh, [("event", f"L1-dcache-load-misses-{i}", 1000003, i % 8) for i in range(32)] +
                 APP[1:] + [("symbol", "main", *[9000000] * 32), *activity("p", 0, 100)])
    lines = on_terminal(sh, 80, "--phases")
    assert max(map(len, lines)) <= 80 and sum("L1-dcache" in line for line in lines) == 32


@pytest.mark.parametrize("argv, words", [
    (["phase:comit"], ["comit", "commit", "load"]),
    (["--phases", "-l"], ["text format cannot show --symbols and --phases", "json"]),
    (["--phases", "--marks"], ["--phases and --marks are different reports"]),
    (["--summary", "--format=trace"], ["cannot show --summary", "text, json, csv"]),
    (["--marks", "-t", "5"], ["-t"]),
    (["--phases", "--format=trace", "-t", "5"], ["-t"]),
    (["--marks", "--legend=absent.txt"], ["absent.txt"]),
    (["--capture=absent.csv"], ["absent.csv"]),
])
def test_refusals(sh, argv, words):
    make_session(sh, SHARED)
    message = sh.refused("opreport", *argv)
    assert all(word in message for word in words), message


def test_a_session_without_marks_says_how_to_make_some(sh):
    make_session(sh, STEADY)
    for option in "--phases", "--marks", "--format=trace":
        assert "--mark-begin" in sh.run("opreport", option).stderr
    report = sh.report("--phases")
    assert report["phases"] == [] and "opmark_begin" in report["warnings"][0]


RAW = STEADY + [
    mark("begin", 1, "p"), mark("event", 2, 0x102, 1), mark("event", 3, 2**48 - 1, 0),
    mark("end", 4, "p"), mark("loss", 5, 9), mark("event", 1.000001, 0x305, 1, task=(7, 8)),
    mark("loss", 6, 0, task=(0, 0)),
]


@pytest.fixture
def legend(sh):
    (sh.directory / "legend").write_text(LEGEND)
    return "--legend=legend"


def test_marks_as_text(sh, legend):
    make_session(sh, RAW)
    assert text(sh, "--marks", legend) == """\
Stream 0
        seconds      pid      tid  mark
    0.003000000        7        7  0:0xffffffffffff

Stream 1: disk
        seconds      pid      tid  mark
    0.001000001        7        8  1:0x000000000305  kind=5 unit=3
    0.002000000        7        7  1:0x000000000102  flush  kind=write unit=1

Begins, ends and losses
        seconds      pid      tid  mark
    0.001000000        7        7  begin p
    0.004000000        7        7  end   p
    0.005000000        7        7  loss  of 9
    0.006000000        0        0  loss  of an unknown number
"""


def test_marks_as_json_and_csv(sh, legend):
    make_session(sh, RAW)
    marks = sh.report("--marks", legend)["marks"]
    assert [(m["kind"], m.get("value")) for m in marks] == [
        ("event", 2**48 - 1), ("event", 0x305), ("event", 0x102), ("begin", None), ("end", None),
        ("loss", 9), ("loss", None)]
    assert marks[2] == {
        "kind": "event", "time_ns": 2 * MS, "pid": 7, "tid": 7, "stream": 1, "value": 0x102,
        "stream_name": "disk", "name": "flush",
        "fields": [{"name": "kind", "value": 2, "label": "write"}, {"name": "unit", "value": 1}]}
    rows = records(sh, "--marks", legend)
    assert rows[2]["fields"] == "kind=write unit=1"
    for row, expected in zip(rows, marks, strict=True):
        del row["fields"]
        assert row == {key: str(expected.get(key, "")) for key in row}


def test_marks_of_one_moment_keep_their_order(sh):
    values = [(i * 7919) % 5000 for i in range(5000)]
    make_session(sh, STEADY + [mark("event", 1, value, i % 4) for i, value in enumerate(values)])
    assert [m["value"] for m in sh.report("--marks")["marks"]] == sum(
        (values[stream::4] for stream in range(4)), [])


def test_a_capture_adds_its_marks(sh):
    syncs = {0: 0x1234500, 50: 0x1234501, 100: 0x1234502}
    make_session(sh, STEADY + [("adapter", "bus:/dev/window")] +
                 [mark("sync", ms, value, task=(0, 0)) for ms, value in syncs.items()])
    token = 7 << 40 | 0xabc  # with the thread
    stores = [(ms, 0x60, value) for ms, value in syncs.items()]
    stores += [(10, 0x20, token), (20, 0x08, 0x102), (40, 0x40, token)]
    (sh.directory / "bus.csv").write_text(
        "".join(f"{(ms + 777) * MS},{address},{value}\n" for ms, address, value in sorted(stores)))
    (sh.directory / "legend").write_text(LEGEND + "token 0xabc commit\n")
    files = "--capture=bus.csv", "--legend=legend"
    assert brief(sh, *files) == {"commit": (1, 30, 3000)}
    assert sh.report("--summary", "phase:commit", *files)["events"][0]["estimate"] == 3000
    event = sh.report("--marks", *files)["marks"][0]
    assert (event["name"], event["time_ns"]) == ("flush", 20 * MS)
    assert [e["args"]["name"] for e in of_type(trace(sh, *files)["traceEvents"], "M")] == [
        "(no process)"]


def test_trace_has_activities_events_and_losses(sh, legend):
    make_session(sh, RAW + activity("outer", 10, 20.000001, activity("inner", 10, 11)))
    result = trace(sh, legend)
    events = result["traceEvents"]
    assert [(e["name"], e["ts"], e["dur"], e["pid"], e["tid"]) for e in of_type(events, "X")] == [
        ("p", 1000, 3000, 7, 7), ("outer", 10000, Decimal("10000.001"), 7, 7),
        ("inner", 10000, 1000, 7, 7)]
    assert [(e["name"], e["s"], e["args"]) for e in of_type(events, "i")] == [
        ("stream 0", "t", {"stream": 0, "value": 2**48 - 1}),
        ("disk", "t", {"stream": 1, "value": 0x305, "fields": {"kind": 5, "unit": 3}}),
        ("flush", "t", {"stream": 1, "value": 0x102, "fields": {"kind": "write", "unit": 1}}),
        ("marks lost", "t", {"count": 9}), ("marks lost", "g", {"count": "unknown"})]
    assert {e["pid"]: e["args"]["name"] for e in of_type(events, "M")}[7] == "app"
    assert result["otherData"]["lost_marks"] == 9 and result["otherData"]["warnings"]
    assert not of_type(trace(sh, "--phases")["traceEvents"], "i")


def test_trace_gives_overlapping_scripts_their_own_tracks(sh):
    make_session(sh, STEADY + OVERLAPPING + activity("a", 30, 31, task=(0, 0)))
    events = trace(sh)["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert [(e["name"], tracks[e["tid"]]) for e in of_type(events, "X")] == [
        ("a", "a"), ("b", "b"), ("a", "a")]
    assert all(e["pid"] and e["tid"] for e in events)


def test_times_count_from_the_earliest_session(sh):
    make_session(sh, STEADY + [("later", 500 * MS), *activity("late", 1, 2)], "a")
    make_session(sh, STEADY + activity("early", 3, 4), "b")
    assert text(sh, "--marks", "-n", "session:a,b").split()[0] == "0.003000000"
    events = of_type(trace(sh, "session:a,b")["traceEvents"], "X")
    assert [(e["name"], e["ts"]) for e in events] == [("early", 3000), ("late", 501000)]


def test_events_without_samples_are_not_said_to_be_absent(sh):
    make_session(sh, APP + [("symbol", "?", 100), *activity("p", 0, 50)])
    [faults] = phases(sh)["p"]["events"]
    assert faults["samples"] == 0 and faults["high"] >= 5000
    assert "no sample accounts" in sh.run("opreport", "--phases").stderr


@pytest.mark.parametrize("written, shown", [
    (r"a\nb\033[2J", r"a\x0ab\x1b[2J"), (r'\"}, \\ ,;%s%n', r'"}, \ ,;%s%n'),
    (r"caf\303\251\377", r"café\xff"), ("=1+1", "=1+1"),
])
def test_names_stay_text(sh, written, shown):
    make_session(sh, STEADY + activity(written, 0, 2) + activity(written, 3, 4, task=(0, 0)))
    assert list(phases(sh)) == [shown]
    assert {m["name"] for m in sh.report("--marks")["marks"]} == {shown}
    assert {e["name"] for e in of_type(trace(sh)["traceEvents"], "X")} == {shown}
    cell = "'" + shown if shown[0] == "=" else shown
    assert {row["phase"] for row in records(sh, "--phases")} == {cell}
    assert {row["name"] for row in records(sh, "--marks")} == {cell}
    assert f"\nPhase {shown}\n" in text(sh, "--phases")
    assert f"  begin {shown}\n" in text(sh, "--marks")


def test_a_legends_names_stay_text(sh):
    make_session(sh, STEADY + [mark("event", 1, 1, 0)])
    (sh.directory / "legend").write_text('stream 0 @a"\nevent 1 +b\\\nfield 0 -c,\nvalue 1 d"\n')
    [row] = csv.reader(io.StringIO(text(sh, "--marks", "--legend=legend", "--format=csv", "-n")))
    assert row[2:6] == ["'@a\"", "1", "'+b\\", "'-c,=d\""]
    [event] = sh.report("--marks", "--legend=legend")["marks"]
    assert (event["name"], event["fields"][0]["label"]) == ("+b\\", 'd"')
    [instant] = of_type(trace(sh, "--legend=legend")["traceEvents"], "i")
    assert instant["args"]["fields"] == {"-c,": 'd"'}
