# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport on sessions whose contents are known exactly."""

import re

import pytest

from reports import on_terminal, records, symbols, text
from sessions import ONE_EVENT, TWO_EVENTS, make_session

HEADER = """\
CPU: Test CPU, speed 2400 MHz (estimated)
Counted ticks_of_the_clock events (A test event) with a unit mask of 0x00 (No unit mask) count 100
Counted misses events (A test event) with a unit mask of 0x41 (multiple flags) count 10
Multiplexed ticks_of_the_clock: on a counter 50.0% of the time; \
its samples are scaled to the whole run
Multiplexed misses: on a counter 50.0% of the time; its samples are scaled to the whole run
"""


def test_image_summary_has_oprofiles_layout(sh):
    make_session(sh, TWO_EVENTS)
    assert text(sh) == HEADER + """\
ticks_of_the_c...|        misses:10|
  samples|      %|  samples|      %|
------------------------------------
      750 75.0000       400 100.000 libm.so.6
      250 25.0000         0       0 app
"""


@pytest.mark.parametrize("scope, heading", [([], "image name"), ([("system",)], "app name  ")])
def test_symbol_table_has_oprofiles_layout(sh, scope, heading):
    make_session(sh, TWO_EVENTS + scope)
    assert text(sh, "-l") == HEADER + f"""\
samples  %        samples  %        {heading}               symbol name
750      75.0000  400      100.000  libm.so.6                exp
250      25.0000  0              0  app                      main
"""


def test_tiny_percentages_and_a_lone_image(sh):
    make_session(sh, ONE_EVENT + [("slices", 1), ("symbol", "hot", 1999990),
                                  ("symbol", "cold", 10)])
    assert text(sh, "-ln") == "199999   99.9995  hot\n1        5.0e-04  cold\n"


def test_text_has_oprofiles_column_order_and_json_the_command_lines(sh):
    events = [("a", 10, 1), ("z", 9, 0), ("z", 10, 0), ("b", 10, 0)]
    make_session(sh, [("event", name, count, -1, mask) for name, count, mask in events] +
                 [("image", "/app"), ("symbol", "main", 90, 90, 90, 90)])
    assert text(sh).splitlines()[5].replace(" ", "") == "b:10|z:10|z:9|a:10|"
    assert [(e["name"], e["count"], e["unit_mask"]) for e in sh.report()["events"]] == events
    assert [row["event"] for row in records(sh)] == ["a", "z:9:0:1:1", "z:10:0:1:1", "b"]


def test_json_is_scaled(sh):
    make_session(sh, TWO_EVENTS)
    report = sh.report("-l")
    expected = {"schema": 1, "engine": "perf", "complete": True, "mux_interval_ms": 1, "sets": 2,
                "lost_samples": 0, "warnings": []}
    assert {key: report[key] for key in expected} == expected
    expected = {"name": "misses", "set": 1, "share": 0.5, "samples": 200, "counted": 2000,
                "estimate": 4000, "count": 10, "exact": False, "unattributed": 0}
    assert {key: report["events"][1][key] for key in expected} == expected
    assert [row["image"] for row in report["images"]] == ["/lib/libm.so.6", "/bin/app"]
    cells = [cell for row in report["symbols"] for cell in row["events"]]
    assert [cell["estimate"] for cell in cells] == [75000, 4000, 25000, 0]
    assert all(cell["low"] <= cell["estimate"] <= cell["high"] for cell in cells)
    assert "symbols" not in sh.report()


def test_csv_is_scaled_and_ends_records_with_crlf(sh):
    make_session(sh, TWO_EVENTS)
    assert [(r["symbol"], r["samples"], r["estimate"], r["percent"])
            for r in records(sh, "-l") if r["event"] == "misses"] == [
        ("exp", "200", "4000", "100.0000"), ("main", "0", "0", "0.0000")]
    assert [(r["counted"], r["estimate"]) for r in records(sh, "--summary")] == [
        ("50000", "100000"), ("2000", "4000")]
    text(sh, "--format=csv", "-o", "out.csv")
    assert (sh.directory / "out.csv").read_bytes().count(b"\r\n") == 5


def test_unattributed_events_are_not_spread(sh):
    make_session(sh, ONE_EVENT + [("symbol", "main", 30), ("symbol", "?", 10)])
    assert text(sh, "-ln") == "300      75.0000  main\n100      25.0000  (unattributed)\n"
    assert symbols(sh) == ["main"]
    assert sh.report()["events"][0]["unattributed"] == 1000
    assert [row["estimate"] for row in records(sh)] == ["3000", "1000"]


def test_events_without_samples_or_time_are_accounted_for(sh):
    make_session(sh, [("event", "busy", 10, 0), ("event", "rare", 1000, -1),
                      ("event", "late", 10, 1),
                      ("slices", 1), ("image", "/app"), ("symbol", "main", 100, 7, 100)])
    report = text(sh)
    assert re.findall(r"^Counted (.*) events", report, re.M) == ["busy"]
    assert "Events with no samples: rare (7 counted)\nEvents not measured: late\n" in report
    assert re.search(r"^late +not measured", text(sh, "--summary"), re.M)
    report = sh.report("-l")
    for cell in report["events"][2], report["symbols"][0]["events"][2]:
        assert (cell["estimate"], cell["low"], cell["high"]) == (None, None, None)
    assert records(sh)[2]["estimate"] == records(sh, "--summary")[2]["estimate"] == ""


def test_exact_counts_keep_all_64_bits_and_need_no_samples(sh):
    count = 2**62 + 1
    make_session(sh, ONE_EVENT + [("slices", 1), ("symbol", "?", count)])
    assert sh.report()["events"][0]["estimate"] == count
    assert records(sh, "--summary")[0]["estimate"] == str(count)
    assert re.search(f"^e +{count:,} +exact +100.0% +0", text(sh, "--summary"), re.M)
    assert re.match(f"opreport error: no samples .*e: {count:,}", sh.refused("opreport"))


def test_warnings_reach_every_format(sh):
    make_session(sh, [("event", "e", 10, -1, 0, 0), ("image", "/app"), ("symbol", "-", 20),
                      ("image", "/bare", "it is stripped"), ("symbol", "-", 10), ("lost", 12),
                      ("note", 0, "about the run"), ("note", 1, "about e"), ("unfinished",)])
    table = sh.run("opreport", "-l")
    for output in (table.stderr, sh.run("opreport", "--format=csv").stderr,
                   text(sh, "--summary"), text(sh, "--format=json")):
        for warning in "incomplete", "12", "about the run", "about e", "/bare: it is stripped":
            assert warning in output
    assert "warning" not in table.stdout
    assert symbols(sh) == ["(unknown)", "(no symbols)"]
    assert "Only user mode" in table.stdout and "Only user mode" in text(sh, "--summary")
    assert records(sh)[0]["mode"] == sh.report()["events"][0]["mode"] == "user"


def test_demangling(sh):
    names = ["_Z1fi", "_Z1fd@plt", "_ZN4core3fmt5write17h0123456789abcdefE", "_RNvC3app4main",
             "_Z1gSt6vectorIiSaIiEE", "i"]
    make_session(sh, ONE_EVENT + [("symbol", name, 90 - 10 * i) for i, name in enumerate(names)])
    assert symbols(sh) == ["f(int)", "f(double)@plt", "core::fmt::write", "app::main",
                           "g(std::vector<int, std::allocator<int> >)", "i"]
    assert symbols(sh, "-D", "none") == names
    assert symbols(sh, "--demangle=smart")[4] == "g(std::vector<int>)"


def test_odd_names_stay_text(sh):
    make_session(sh, ONE_EVENT + [("symbol", r"a\nb\033[2J\377", 30), ("symbol", '=1+2,"x"', 20),
                                  ("symbol", " @SUM(A1)", 10)])
    safe = r"a\x0ab\x1b[2J\xff"
    assert symbols(sh) == [safe, '=1+2,"x"', " @SUM(A1)"]
    assert [row["symbol"] for row in records(sh, "-l")] == [safe, "'=1+2,\"x\"", "' @SUM(A1)"]
    assert text(sh, "-ln").splitlines()[0].endswith(safe)


@pytest.mark.parametrize("width", [60, 80, 200])
def test_32_events_fit_a_terminal(sh, width):
    make_session(sh, [("event", f"event{i:02}", 10, i // 4) for i in range(32)] +
                 [("image", "/app")] +
                 [("symbol", f"writer{i:02}", *[0] * i, 100) for i in range(32)] +
                 [("symbol", "long_" * 60, 10), ("slices", 80)])
    lines = on_terminal(sh, width, "-l")
    assert max(map(len, lines + on_terminal(sh, width, "--summary"))) <= width
    blocks = "\n".join(lines).split("\n\n")[1:]
    assert sum(len(re.findall(r"event\d", block)) for block in blocks) == 32
    for block in blocks:
        events = re.findall(r"event(\d\d)", block)
        rows = [line.split() for line in block.splitlines() if "writer" in line]
        assert [row[-1] for row in rows] == ["writer" + event for event in events]
        assert [row[2 * i] for i, row in enumerate(rows)] == ["800"] * len(events)


@pytest.mark.parametrize("option", ["-c", "-d", "-lg"])
def test_columns_are_named_on_a_terminal_too(sh, option):
    make_session(sh, TWO_EVENTS)
    rows = [line.split() for line in on_terminal(sh, 200, option)]
    assert ["ticks_of_the_clock"] in [row[:1] for row in rows]
    assert any(row[:2] == ["750", "75.00"] and "exp" in row for row in rows)


@pytest.mark.parametrize("word, whole", [
    ("app", "run"), ("time:-50ms", "window"), ("phase:p", "phase")])
def test_the_header_says_what_samples_are_scaled_to(sh, word, whole):
    make_session(sh, [*TWO_EVENTS, ("mark", "begin", 0, 1, 1, "p"),
                      ("mark", "end", 10**7, 1, 1, "p")])
    for report in text(sh, word), "\n".join(on_terminal(sh, 200, word)):
        assert set(re.findall(r"scaled to the whole (\w+)", report)) == {whole}


def test_threshold_paths_and_sessions(sh):
    make_session(sh, TWO_EVENTS)
    make_session(sh, ONE_EVENT + [("symbol", "old", 10)], "saved")
    assert text(sh, "-nf", "-t", "30") == "      750 75.0000       400 100.000 /lib/libm.so.6\n"
    assert text(sh, "session:saved,saved", "-ln") == "100      100.000  old\n"
    assert sh.run("opreport").stderr.startswith(f"Using {sh.directory}/oprofile_data/samples/")
    assert "Using" not in sh.run("opreport", "--session-dir=oprofile_data").stderr


@pytest.mark.parametrize("argv", [
    "--nonsense", "--format=yaml", "-t 101", "-t nan", "-t 5x", "-D loud", "-l --summary", "-t",
    "session:absent", "session:", "colour:red", "--session-dir=absent", "--session-dir=",
    "--session-dir=oprofile_data --session-dir=other"])
def test_bad_input_is_refused_and_spares_the_output_file(sh, argv):
    make_session(sh, TWO_EVENTS)
    (sh.directory / "out").write_text("earlier")
    assert sh.refused("opreport", "-o", "out", *argv.split()).startswith("opreport error: ")
    assert (sh.directory / "out").read_text() == "earlier"


@pytest.mark.parametrize("output", ["/dev/full", "absent/out"])
def test_a_failed_write_is_an_error(sh, output):
    make_session(sh, TWO_EVENTS)
    assert output in sh.refused("opreport", "--session-dir=oprofile_data", "--summary", "-o",
                                output)


def test_help_and_version(sh):
    assert "--summary" in text(sh, "-?")
    assert re.fullmatch(r"opreport: opmux \d.*\n", text(sh, "-v"))
