# SPDX-License-Identifier: GPL-2.0-or-later
"""What people see on a terminal: reports that fit, the top rows, units, the pager and colour."""

import re

import pytest

from harness import program
from reports import on_screen, on_terminal, text
from sessions import ONE_EVENT, TWO_EVENTS, make_session

LONG = "long_" * 40
CROWDED = [
    ("event", "first", 1000003, 0),
    *(("event", f"{i}-mem_load_l3_miss_retired.remote_{'dram_' * (i % 9)}", 1000003, i // 4)
      for i in range(1, 32)),
    ("slices", 16), ("depth", 8), ("task", 10, 11, 0),
    ("image", f"/opt/{LONG}/{LONG}", "it could not be read"),
    ("symbol", "main", *[9000000] * 32), ("symbol", LONG, *[90000000] * 32),
    ("image", f"/lib/{LONG}.so"),
    *(("symbol", f"f{i}", *[3000000] * 32) for i in range(25)),
    ("stack", f"f0,{LONG},main", *[5000000] * 32),
    ("mark", "begin", 0, 10, 11, LONG[:60]), ("mark", "end", 10**7, 10, 11, LONG[:60]),
    ("note", 0xffff, "a note of many words " * 9), ("lost", 5),
]
REPORTS = [
    "", "-l", "-ln", "-c", "-cg", "-d", "-dg", "-lg", "-la", "-lw", "-lawg", "-l --intervals",
    "--summary", "--phases", "--marks", "--timeline", "--timeline -n", "--timeline --intervals",
    "--sessions", "-l { session:old } { session:current }",
    "--diff { session:old } { session:current }", "--diff -l { session:old } { session:current }",
    "-l --children", "--callers=f0", "--by=process", "--by=thread -l", "--by=cpu",
    *(f"{report} --metric={LONG[:30]}=first/7" for report in ("-l", "--summary", "--timeline")),
]


@pytest.mark.parametrize("separate", [0, 1], ids=["plain", "nested"])
def test_no_line_overflows_with_32_events(sh, separate):
    make_session(sh, [*CROWDED, ("separate", separate)])
    make_session(sh, [*CROWDED, ("separate", separate), ("symbol", "gone", *[10**8] * 32)], "old")
    too_wide = {(report, width): line for report in REPORTS for width in (80, 120)
                for line in on_screen(sh, width, "opreport", *report.split()) if len(line) > width}
    assert too_wide == {}


@pytest.mark.parametrize("option", ["-l", "-c", "-d"])
def test_the_first_event_named_comes_first(sh, option):
    make_session(sh, [("event", "zebra", 10, -1), ("event", "ant", 10, -1), ("image", "/app"),
                      ("symbol", "striped", 90, 10), ("symbol", "small", 10, 90)])
    words = " ".join(on_terminal(sh, 80, option)).split()
    assert words.index("zebra") < words.index("ant")
    assert words.index("striped") < words.index("small")


@pytest.mark.parametrize("option", ["-l", "-d"])
def test_the_top_rows_and_the_way_to_the_rest(sh, option):
    make_session(sh, ONE_EVENT + [("symbol", f"f{i}", 500 - 10 * i) for i in range(30)])

    def functions(*more):
        return re.findall(r" f(\d+)", "\n".join(on_terminal(sh, 80, option, *more)))

    assert functions() == [str(i) for i in range(20)]
    assert on_terminal(sh, 80, option)[-1].startswith("... and 10 more; see --all-rows")
    assert len(functions("--all-rows")) == len(functions("-t", "0.1")) == 30


def test_running_totals_and_changes(sh):
    make_session(sh, ONE_EVENT + [("symbol", "a", 750), ("symbol", "b", 250)])
    make_session(sh, ONE_EVENT + [("symbol", "a", 500), ("symbol", "c", 500)], "old")
    assert [line.split()[1:] for line in on_terminal(sh, 80, "-lan")] == [
        ["75.00", "75.00", "a"], ["25.00", "100.00", "b"]]
    changes = on_terminal(sh, 80, "-ln", *"{ session:old } { session:current }".split())
    assert sorted(line.split()[:0:-1] for line in changes) == [
        ["a", "+50.0000", "75.00"], ["b", "+++", "25.00"], ["c", "---", "---"]]


@pytest.mark.parametrize("option", ["-l", "--summary"])
def test_like_warnings_are_said_once(sh, option):
    make_session(sh, [("event", "a", 10, -1), ("event", "b", 10, -1),
                      ("image", "/one", "it is gone"), ("symbol", "f", 250, 100),
                      ("image", "/two", "it is gone"), ("symbol", "g", 250, 100),
                      ("symbol", "?", 500, 800)])
    shown = " ".join(" ".join(on_screen(sh, 80, "opreport", option)).split())
    assert shown.count("it is gone") == shown.count("no sample accounts") == 1
    assert "/one, /two: it is gone" in shown and "accounts for 50 to 80% of it" in shown


def test_the_pager_gets_the_same_width_and_the_notes(sh):
    make_session(sh, CROWDED)
    plain = on_screen(sh, 100, "opreport", "-l")
    pager = 'echo "$LESS"; sed "s/^/>/"'
    paged = ["FRX", *(">" + line for line in plain)]
    assert any(line.startswith("warning:") for line in plain)
    for env in {"OPMUX_PAGER": pager, "PAGER": "false"}, {"OPMUX_PAGER": None, "PAGER": pager}:
        assert on_screen(sh, 100, "opreport", "-l", LESS=None, **env) == paged
    assert on_screen(sh, 100, "opreport", "-l", "--no-pager", OPMUX_PAGER=pager) == plain
    sh.env["OPMUX_PAGER"] = pager
    assert text(sh).startswith("CPU")


@pytest.mark.parametrize("argv, env, coloured", [
    ([], {"NO_COLOR": None}, True), ([], {"NO_COLOR": ""}, True), ([], {}, False),
    ([], {"NO_COLOR": None, "TERM": "dumb"}, False), (["--color=always"], {}, True),
    (["--color=never"], {"NO_COLOR": None}, False)])
def test_colour(sh, argv, env, coloured):
    make_session(sh, TWO_EVENTS)
    shown = "\n".join(on_screen(sh, 80, "opreport", *argv, **env))
    assert ("\033[" in shown) == coloured
    assert re.sub("\033\\[\\d*m", "", shown).splitlines() == on_screen(sh, 80, "opreport")
    assert "always or never" in sh.run("opreport", "--color=red", status=1).stderr


def test_a_recording_ends_with_what_was_hot_and_what_to_try(sh):
    said = sh.run("opcontrol", "--session-dir=my data", "--event=page-faults:10",
                  "--event=cpu-clock", "--", program("faults"), 20000).stderr.splitlines()
    first = said.index("Hottest functions, by page-faults:") + 1
    top = sh.report("-l", "--session-dir=my data", "event:page-faults")["symbols"][0]["symbol"]
    assert said[first].split()[1] == top == "fault_50"
    assert 45 < float(said[first].split("%")[0]) < 55
    assert said[-2].startswith("The recording is in") and said[-2].endswith("my data")
    assert top in sh.run("sh", "-c", said[-1].removeprefix("Next: ")).stdout
    for option in "-l", "-d", "--summary", "--timeline":
        shown = on_terminal(sh, 80, option, "--session-dir=my data", "event:cpu-clock")
        assert any(re.search(r"^(cpu-clock|time:\S+ +\S+)? *[\d.]+ [mu]?s\b", row) for row in shown)
    sh.run("cp", "-r", "my data", "copy")
    same = ["--diff", "my data", "copy"]
    assert any(re.search(r"^  cpu-clock( +[\d.]+ [mu]?s){2} ", row)
               for row in on_terminal(sh, 80, *same))
    assert re.search(r"\n  cpu-clock( +[\d,]+){2} ", text(sh, *same))
    annotated = on_screen(sh, 80, "opannotate", "-a", "--session-dir=my data", "-i", top,
                          OPMUX_PAGER="sed 's/^/>/'")
    assert len(annotated) > 10 and all(line.startswith(">") for line in annotated)
