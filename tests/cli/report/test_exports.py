# SPDX-License-Identifier: GPL-2.0-or-later
"""pprof, folded stacks and Prometheus metrics, read by pprof and promtool where those are here."""

import os
import re
import resource
import shutil
import signal
import stat
from pathlib import Path

import pytest
from pytest import approx

from replays import Trace
from reports import text
from sessions import ONE_EVENT, TWO_EVENTS, make_session

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opmux"
GO = shutil.which("go")
PROMTOOL = shutil.which("promtool") or shutil.which("promtool", path=CACHE)
needs_pprof = pytest.mark.skipif(not GO, reason="go is missing")
needs_promtool = pytest.mark.skipif(not PROMTOOL, reason="promtool is missing")

CALLS = [
    ("event", "page-faults", 10, 0), ("event", "trace.a:b", 10, 1), ("depth", 8),
    ("build", "abc123"), ("image", "/bin/app"),
    ("symbol", "main", 10, 0), ("symbol", "_Z5parsei", 0, 0), ("symbol", "read", 0, 0),
    ("stack", "read,_Z5parsei,main", 30, 20), ("stack", "read,main", 20, 0),
    ("symbol", "?", 40, 0),
]
# As make_session reads it, and as every report shows it.
HOSTILE = {
    "</script><img src=x onerror=alert(1)>": "</script><img src=x onerror=alert(1)>",
    "a;b": "a;b",
    'say \\"x\\",y=\\"z\\"}': 'say "x",y="z"}',
    "back\\\\n\\\\": "back\\n\\",
    "two\\nlines 5": "two\\x0alines 5",
    "bad\\377": "bad\\xff",
    "(other)": "(other)",
}
HOSTILE_SESSION = [("event", 'e"\\n\\377', 10, -1), ("image", '/bin/"a\\n\\377'),
                   *(("symbol", name, 10) for name in HOSTILE)]
# Of ten sets, only the first three get a turn.
UNMEASURED = [("event", "never", 10, 9), ("event", "seen", 10, 0), ("slices", 3),
              ("image", "/bin/app"), ("symbol", "f", 100, 100)]
# Each of many stacks has a sample or two, whose weight is no whole number.
FRACTIONS = [
    ("event", "e", 1, 0), ("event", "x", 1, 1), ("event", "y", 1, 2), ("depth", 2),
    ("image", "/bin/app"), ("symbol", "a", 0), ("symbol", "b", 0), ("during", 0, 0),
    *(statement for n in range(200) for statement in (
        ("symbol", f"caller{n}", 0), ("stack", f"a,caller{n}", 1), ("stack", f"b,caller{n}", 2))),
    ("during", 1, 99), ("symbol", "steady", 600),
]


def pprof(sh, *argv):
    return sh.run(GO, "tool", "pprof", *argv, "out.pb.gz").stdout


def export_pprof(sh, *argv):
    return sh.run("opreport", "--format=pprof", "-o", "out.pb.gz", *argv).stderr


def top(sh, *argv):
    """pprof's total, and its flat and cumulative figures by name."""
    output = pprof(sh, "-top", "-nodefraction=0", "-unit=ns", *argv)
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", output, re.M)
    total = int(re.search(r"of (\d+)(?:ns)? total", output)[1])
    return total, {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def folded(sh, *argv):
    lines = text(sh, "--format=folded", *argv).splitlines()
    stacks = [line.rsplit(" ", 1) for line in lines]
    assert [stack for stack, _ in stacks] == sorted({stack for stack, _ in stacks})
    return {stack: int(events) for stack, events in stacks}


def metrics(sh, *argv):
    """Values by the metric's name, less its prefix, and the values of its labels."""
    found = {}
    for line in text(sh, "--format=prometheus", *argv).splitlines():
        if not line.startswith("#"):
            series, value = line.rsplit(" ", 1)
            labels = re.findall(r'\w+="((?:[^"\\]|\\.)*)"', series)
            key = (re.match(r"opmux_(\w+)", series)[1],
                   *(re.sub(r"\\(.)", r"\1", label) for label in labels))
            assert key not in found
            found[key] = float(value)
    return found


def family(found, *prefix):
    return {key[len(prefix)]: value for key, value in found.items() if key[:len(prefix)] == prefix}


@needs_pprof
def test_pprof_has_the_stacks_names_and_warnings(sh):
    make_session(sh, [*CALLS, ("unfinished",)])
    assert "incomplete" in export_pprof(sh)
    raw = pprof(sh, "-raw")

    assert top(sh) == (10000, {"read": (5000, 5000), "(unattributed)": (4000, 4000),
                               "main": (1000, 6000), "parse(int)": (0, 3000)})
    assert top(sh, "-sample_index=trace_a_b")[0] == 2000
    assert "page_faults/count[dflt] trace_a_b/count\n" in raw
    assert "PeriodType: events count\nPeriod: 1\n" in raw
    assert re.search(r"Time: 2023-11-1.*\nDuration: 100m", raw)
    assert "/bin/app abc123 [FN]" in raw and "(_Z5parsei)" in raw
    assert re.search("Comment: warning: .*incomplete", raw)
    export_pprof(sh, "-D", "none")
    assert "_Z5parsei" in top(sh)[1]


@needs_pprof
def test_pprof_agrees_with_json_on_merged_replays(sh):
    Trace("frame7").write(sh.directory / "trace")
    dirs = [f"--session-dir={seed}" for seed in range(2)]
    for seed, option in enumerate(dirs):
        sh.run("replay", "trace", option, f"--seed={seed}", "--counters=1")
    report = sh.report("-l", *dirs)
    warnings = export_pprof(sh, *dirs)

    for index, event in enumerate(report["events"]):
        total, rows = top(sh, f"-sample_index={index}")
        ours = {row["symbol"]: row["events"][index]["estimate"] for row in report["symbols"]}
        scale = min(1, total / sum(ours.values()))
        assert total == event["estimate"] == sum(flat for flat, _ in rows.values())
        assert scale > 0.9999 or f"{event['name']} by" in warnings
        for name, estimate in ours.items():
            assert rows.get(name, [0])[0] == approx(estimate * scale, abs=1 if scale == 1 else 3)


@needs_pprof
def test_pprof_counts_a_clock_in_nanoseconds(sh):
    sh.run("opcontrol", "--event=task-clock,page-faults", "--", "sh", "-c",
           "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done")
    export_pprof(sh)

    assert "task_clock/nanoseconds[dflt] page_faults/count\n" in pprof(sh, "-raw")
    assert top(sh)[0] == sh.report()["events"][0]["estimate"]


@needs_pprof
def test_pprof_keeps_hostile_names_and_tells_events_apart(sh):
    make_session(sh, HOSTILE_SESSION)
    export_pprof(sh)
    assert set(top(sh)[1]) == set(HOSTILE.values())

    make_session(sh, [("event", name, 10, -1) for name in ("a-b", "a.b", "7")], directory="twins")
    export_pprof(sh, "--session-dir=twins")
    assert "a_b/count[dflt] a_b_2/count _7/count\n" in pprof(sh, "-raw")


@needs_pprof
def test_pprof_leaves_out_and_names_what_was_not_measured(sh):
    make_session(sh, UNMEASURED)

    assert "never: not measured" in export_pprof(sh)
    assert "\nseen/count[dflt]\n" in pprof(sh, "-raw")
    assert "never is left out" in pprof(sh, "-comments")
    assert top(sh)[0] == 300


def test_what_was_not_measured_is_never_zero(sh):
    make_session(sh, UNMEASURED)
    found = metrics(sh)

    assert family(found, "event_measured") == {"never": 0, "seen": 1}
    assert {key[0] for key in found if "never" in key} == {
        "event_info", "event_measured", "event_running_ratio", "event_warnings"}
    for name in ("pprof", "folded"):
        result = sh.run("opreport", f"--format={name}", "event:never", status=1)
        assert "measured; choose" in result.stderr and not result.stdout


def test_folded_stacks_are_one_event_root_first(sh):
    make_session(sh, CALLS)

    assert folded(sh, "event:page-faults") == {
        "(unattributed)": 4000, "main": 1000, "main;parse(int);read": 3000, "main;read": 2000}
    assert "main;_Z5parsei;read" in folded(sh, "event:page-faults", "-D", "none")
    assert "main" not in folded(sh, "event:page-faults", "-l", "-e", "main")
    assert "(page-faults, trace.a:b); choose with event:NAME" in sh.run(
        "opreport", "--format=folded", status=1).stderr


def test_folded_sums_namesakes_but_not_nameless_code(sh):
    make_session(sh, [*ONE_EVENT, ("symbol", "f", 10), ("symbol", "-", 10),
                      ("image", "/lib/z.so", "it is stripped"), ("symbol", "-", 30),
                      ("image", "/lib/y.so"), ("symbol", "f", 20)])

    assert folded(sh) == {"f": 3000, "(unknown) in app": 1000, "(no symbols) in z.so": 3000}


def test_folded_names_stay_one_frame(sh):
    names = ["a;b", "two\\nlines 5", "x 1.5", "# note", "line\u2028end", "int f(int, 5)"]
    make_session(sh, [*ONE_EVENT, *(("symbol", name, 10) for name in names)])

    assert set(folded(sh)) == {r"a\x3bb", r"two\x0alines\x205", r"x\x201.5", r"\x23 note",
                               r"line\xe2\x80\xa8end", "int f(int, 5)"}


def test_rounding_drifts_neither_in_the_total_nor_in_a_function(sh):
    make_session(sh, FRACTIONS)
    report = sh.report("-l", "event:e")
    stacks = folded(sh, "event:e")

    assert sum(stacks.values()) == report["events"][0]["estimate"]
    assert len({events for stack, events in stacks.items() if stack.endswith(";a")}) > 1
    for row in report["symbols"]:
        own = sum(n for stack, n in stacks.items() if stack.split(";")[-1] == row["symbol"])
        assert own == approx(row["events"][0]["estimate"], abs=1)


def test_samples_beyond_the_total_are_scaled_down_alike_in_every_format(sh):
    """The first period had begun before the run."""
    make_session(sh, [("event", "e", 48000, 0), ("event", "x", 100000, 1), ("slices", 640),
                      ("pending", 40000),
                      ("image", "/bin/app"), ("symbol", "f", 200), ("symbol", "g", 200)])
    sampled = sum(row["events"][0]["estimate"] for row in sh.report("-l")["symbols"])

    assert sampled == 256000
    assert folded(sh, "event:e") == {"f": 128000, "g": 128000}


def test_metrics_are_the_figures_of_json(sh):
    make_session(sh, [*TWO_EVENTS, ("symbol", "exp", 0, 10), ("symbol", "?", 0, 10), ("lost", 7),
                      ("unfinished",)])
    found = metrics(sh)

    for event in sh.report()["events"]:
        assert [found[name, event["name"]] for name in (
            "events", "events_low", "events_high", "event_running_ratio")] == [
            event[key] for key in ("estimate", "low", "high", "share")]
    assert family(found, "function_events", "misses") == {
        "exp": 5000, "(unattributed)": 1000, "(other)": 0}
    assert [found[f"recording_{name}", ] for name in (
        "complete", "lost_samples", "duration_seconds", "start_time_seconds")] == [
        0, 7, 0.1, 1700000000]
    assert not family(metrics(sh, "--summary"), "function_events")
    assert "incomplete" in sh.run("opreport", "--format=prometheus").stderr


def test_a_window_has_its_own_time_and_figures(sh):
    make_session(sh, [*ONE_EVENT, ("symbol", "f", 10)])
    found = metrics(sh, "time:20ms-50ms")

    assert folded(sh, "time:20ms-50ms") == {"f": 300}
    assert found["recording_start_time_seconds", ] == 1700000000.02
    assert found["recording_duration_seconds", ] == 0.03


def test_the_cap_keeps_the_largest_and_sums_the_rest(sh):
    make_session(sh, [("event", "wide", 10, -1), ("event", "narrow", 10, -1), ("image", "/bin/app"),
                      *(("symbol", f"f{n}", 10 * n, 10 * (n == 1)) for n in range(1, 11))])
    found = metrics(sh, "--max-series=29")

    assert len(found) == 29
    assert family(found, "function_events", "wide") == {
        "f10": 10000, "f9": 9000, "f8": 8000, "(other)": 28000, "(unattributed)": 0}
    assert family(found, "functions_omitted") == {"wide": 7, "narrow": 0}
    assert "take 25 series" in sh.run(
        "opreport", "--format=prometheus", "--max-series=24", status=1).stderr


PHASES = [("mark", kind, ms * 1000000, 1, 1, name) for kind, ms, name in (
    ("begin", 0, 'long "one"'), ("end", 50, 'long "one"'), ("begin", 60, "b"), ("end", 70, "b"))]


def test_phases_keep_to_the_cap_too(sh):
    make_session(sh, [*ONE_EVENT, ("symbol", "f", 10), *PHASES])
    capped = metrics(sh, "--phases", "--max-series=18")

    assert family(metrics(sh, "--phases"), "phase_events", "e") == {'long "one"': 500, "b": 100}
    assert family(capped, "phase_duration_seconds") == {'long "one"': 0.05}
    assert capped["phases_omitted", ] == 1


def test_a_phase_has_no_figure_for_what_was_never_sampled(sh):
    make_session(sh, [*ONE_EVENT, ("event", "rare", 1000, -1), ("symbol", "f", 10, 7), *PHASES])

    assert set(family(metrics(sh, "--phases"), "phase_events")) == {"e"}


def test_labels_stay_text_and_twin_events_apart(sh):
    make_session(sh, HOSTILE_SESSION)
    make_session(sh, [("event", "e", 10, -1), ("event", "e", 20, -1), ("event", "e", 20, -1)],
                 directory="twins")

    assert {key[2] for key, value in metrics(sh).items()
            if key[0] == "function_events" and value == 1000} == set(HOSTILE.values())
    assert len(family(metrics(sh, "--session-dir=twins"), "events")) == len(
        sh.report("--session-dir=twins")["events"])


@needs_promtool
@pytest.mark.parametrize("session", [TWO_EVENTS, HOSTILE_SESSION, UNMEASURED])
def test_promtool_accepts_the_metrics(sh, session):
    make_session(sh, [*session, *PHASES])
    output = text(sh, "--format=prometheus", "--phases", "-l")

    sh.run(PROMTOOL, "check", "metrics", input=output)
    assert sh.run(PROMTOOL, "check", "metrics", input=output + '{"\n', status=None).returncode


@pytest.mark.parametrize("argv, words", [
    (["--max-series=5"], "add --format=prometheus"),
    (["--format=prometheus", "--max-series=0"], "above 0"),
    (["--format=folded", "-t", "5"], "takes none of"),
    (["--format=pprof", "--summary"], "cannot show --summary"),
])
def test_options_that_would_do_nothing_are_refused(sh, argv, words):
    assert words in sh.refused("opreport", *argv)


def test_a_file_is_replaced_whole_and_keeps_its_mode_and_links(sh):
    make_session(sh, TWO_EVENTS)
    path = sh.directory / "out.prom"
    sh.run("opreport", "--format=prometheus", "--summary", "--share=all", "-o", path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o644
    path.chmod(0o640)
    (sh.directory / "link").symlink_to("out.prom")

    with path.open() as reader:
        sh.run("opreport", "--format=prometheus", "-o", "link")
        assert reader.read() == text(sh, "--format=prometheus", "--summary")
    assert path.read_text() == text(sh, "--format=prometheus")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize("disposition", [signal.SIG_IGN, signal.SIG_DFL])
def test_a_failed_write_leaves_only_the_old_file(sh, disposition):
    def limit():
        signal.signal(signal.SIGXFSZ, disposition)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    make_session(sh, TWO_EVENTS)
    path = sh.directory / "textfiles" / "out.prom"
    path.parent.mkdir()
    path.write_text("old")

    assert sh.run("opreport", "--format=prometheus", "-o", path, preexec_fn=limit,
                  status=None).returncode
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_streams_are_written_in_place(sh):
    make_session(sh, TWO_EVENTS)
    expected = text(sh, "--format=prometheus")
    script = """mkfifo fifo; cat fifo & opreport --format=prometheus -o fifo; wait
                exec 3<>file; opreport --format=prometheus -o /dev/stdout >&3; cat <&3"""

    assert sh.run("sh", "-ec", script).stdout == 2 * expected


def test_pprof_is_not_written_to_a_terminal(sh):
    make_session(sh, TWO_EVENTS)
    screen, terminal = os.openpty()
    result = sh.run("sh", "-c", f"opreport --format=pprof >{os.ttyname(terminal)}", status=1)
    os.close(screen)
    os.close(terminal)

    assert "is a terminal; name a file with -o" in result.stderr
