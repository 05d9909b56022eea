# SPDX-License-Identifier: GPL-2.0-or-later
"""Differential profiles, --diff and --fail-over, on known sessions and on replayed traces."""

import json

import pytest
from pytest import approx

from replays import Trace, compare_replays
from reports import records, text
from sessions import make_session

APP = ("image", "/bin/app")
EXACT = ("event", "x", 1, -1)
SAMPLED = ("event", "x", 10, -1)
WORK = ("kind", "software")  # which a rerun hardly changes
CAVEAT = "run-to-run variation"


def functions(**rates):
    return [("symbol", name, rate) for name, rate in rates.items()]


def sides(sh, before, after):
    make_session(sh, before, directory="a")
    make_session(sh, after, directory="b")


def diff(sh, *argv):
    return sh.report("--diff", "a", "b", *argv)


def found(report):
    return {row["symbol"]: row for row in report["findings"]}


def gate(sh, percent, status):
    return sh.run("opreport", "--diff", "a", "b", f"--fail-over={percent}", status=status).stderr


def two_sessions(sh):
    make_session(sh, [SAMPLED, APP, *functions(f=500, gone=300, g=200)], name="old")
    make_session(sh, [SAMPLED, APP, *functions(f=1200, g=300, fresh=500)])


def test_oprofiles_layout(sh):
    two_sessions(sh)
    result = sh.run("opreport", "-l", "{", "session:old", "}", "{", "}")

    assert result.stdout.splitlines()[2:] == [
        "samples  %        diff %    symbol name",
        "12000    60.0000  +20.0000  f",
        "5000     25.0000  +++       fresh",
        "3000     15.0000  -25.0000  g",
        "3000     ---      ---       gone"]
    assert "--diff" in result.stderr
    assert text(sh, "-n", "{", "session:old", "}", "{}").split() == ["20000", "100.000", "0", "app"]
    assert text(sh, "-ln", "-t", "22", "{", "session:old", "}", "{}").split()[3::4] == [
        "fresh", "g", "gone"]


def test_words_outside_the_braces_are_common(sh):
    for name, rate in [("p", 10), ("q", 30)]:
        make_session(sh, [EXACT, ("event", "y", 1, -1), APP, ("symbol", "f", rate, rate)],
                     name=name)
    report = sh.report("--diff", "{", "session:p", "}", "event:y", "{", "session:q", "}")

    assert [(row["event"], row["percent"]["low"]) for row in report["findings"]] == [("y", 200)] * 2
    assert report["before"]["name"] == "{ session:p }"


def test_a_rise_from_almost_nothing_is_given_in_events(sh):
    sides(sh, [("event", "x", 2, -1), ("slices", 1), APP, *functions(f=60, g=1000)],
          [("event", "x", 2, -1), ("slices", 1), APP, *functions(f=100000, g=1000)])
    line, = (line for line in text(sh, "--diff", "a", "b").splitlines() if "f" in line.split())

    assert ">100x" in line and "%" not in line


def test_exact_counts_have_no_noise_and_every_format_says_what_is_left_out(sh):
    sides(sh, [EXACT, APP, *functions(f=100, g=50)], [EXACT, APP, *functions(f=101, g=50)])
    report = diff(sh)
    rows = records(sh, "--diff", "a", "b")

    assert list(found(report)) == [None, "f"]
    assert found(report)["f"]["change"] == {"estimate": 100, "low": 100, "high": 100}
    assert [(row["symbol"], row["verdict"], row["change"]) for row in rows] == [
        ("", "increase", "100"), ("f", "increase", "100"), ("g", "noise", "0")]
    for place in (report["note"], rows[0]["note"], text(sh, "-n", "--diff", "a", "b")):
        assert CAVEAT in place


def test_findings_stand_apart_from_noise(sh):
    sparse = ("event", "x", 1000, -1)
    sides(sh, [sparse, APP, *functions(f=10000, g=10000, gone=2000, few=30)],
          [sparse, APP, *functions(f=20000, g=10300, fresh=2000)])
    rows = found(diff(sh))
    findings, noise = text(sh, "-l", "--diff", "a", "b").split("Within measurement noise")

    assert {name: row["presence"] for name, row in rows.items()} == {
        None: None, "f": None, "gone": "vanished", "fresh": "new"}
    assert 60 < rows["f"]["percent"]["low"] < 90 and 110 < rows["f"]["percent"]["high"] < 140
    assert rows["fresh"]["percent"]["high"] is None
    assert " f (app)" in findings and " g (app)" in noise and " few (app)" in noise


def test_functions_match_across_builds_runs_and_counts(sh):
    def build(number, count, *content):
        return [("event", "x", count, -1), ("build", number * 2), ("image", f"/{number}/app"),
                *content, ("image", f"/lib/libz.so.1.{number}"), *functions(inflate=500),
                ("image", f"anon (tgid:{number} range:0x{number}000-0x9000)"), *functions(jit=500)]

    sides(sh, build("1", 10, ("symbol", "f", 300), ("symbol", "g", 100), ("symbol", "f", 200)),
          build("2", 50, *functions(g=100, f=500)))
    report = diff(sh)

    assert not report["findings"] and not report["warnings"]
    assert sorted((row["image"], row["before"], row["after"]) for row in report["others"][1:]) == [
        ("anon", 50000, 50000), ("app", 10000, 10000), ("app", 50000, 50000),
        ("libz.so", 50000, 50000)]


def test_lost_samples_are_no_change(sh):
    whole = [SAMPLED, APP, *functions(f=300, g=700)]
    sides(sh, whole, [SAMPLED, APP, *functions(f=100, g=700), ("symbol", "?", 200)])

    assert not diff(sh)["findings"]


def test_what_was_not_measured_or_shared_is_named(sh):
    events = [("event", "x", 10, 0), ("event", "y", 10, 1)]
    sides(sh, [*events, ("event", "z", 10, -1), ("slices", 1), APP, ("symbol", "f", 10, 10, 10)],
          [*events, ("system",), APP, ("symbol", "f", 10, 10)])
    report = diff(sh)
    row = next(row for row in report["others"] if row["event"] == "y")

    assert (row["verdict"], row["before"], row["change"]["low"]) == ("not measured", None, None)
    assert report["before"]["unshared_events"] == ["z"]
    assert "scope" in report["warnings"][0] and "only a has" in report["warnings"][1]
    assert "cannot judge" in sh.run("opreport", "--diff", "a", "b", "event:y", "--fail-over=5",
                                    status=1).stderr


def test_system_wide_sides_should_be_as_long(sh):
    content = [SAMPLED, ("system",), APP, *functions(f=10)]
    sides(sh, content, [*content, ("slices", 200)])

    assert "differ in length" in diff(sh)["warnings"][0]


def test_an_incomplete_side_proves_nothing(sh):
    sides(sh, [EXACT, APP, *functions(f=20)], [EXACT, APP, *functions(f=10), ("unfinished",)])
    report = diff(sh)

    assert not report["findings"] and report["others"][0]["verdict"] == "inconclusive"
    assert "recording of b is incomplete" in gate(sh, 5, status=1)


def test_a_burst_between_turns_is_no_finding(sh):
    def run(x_set, y_set):
        return [("event", "x", 10, x_set), ("event", "y", 10, y_set), APP,
                ("symbol", "f", 1, 1000), ("during", 51, 51), ("symbol", "burst", 50000, 0)]

    sides(sh, run(0, 1), run(1, 0))
    make_session(sh, run(-1, 0), directory="pinned")

    assert diff(sh)["others"][0]["change"]["estimate"] == approx(100000, rel=0.1)
    assert not diff(sh)["findings"] and not sh.report("--diff", "a", "pinned")["findings"]


def test_a_function_seen_in_few_turns_may_have_hidden_from_the_other_side(sh):
    steady = [("event", "x", 10, 0), ("event", "y", 10, 1), APP, ("symbol", "f", 1000, 1000)]
    sides(sh, steady, [*steady, ("during", 20, 47), ("symbol", "loop", 500, 0)])

    assert [row["verdict"] for row in diff(sh)["others"] if row["symbol"] == "loop"] == [
        "inconclusive"]


@pytest.mark.parametrize("after, percent, culprit", [
    (dict(f=900, g=100, tiny=5), 0, None),
    (dict(f=1000, g=100, tiny=5), 9, "x: +10.0%"),
    (dict(f=1000, g=100, tiny=5), 12, None),
    (dict(f=800, g=200, tiny=5), 50, "x in g (app): +100.0%"),
    (dict(f=900, g=100, tiny=15), 5, None),
    (dict(renamed=900, g=100, tiny=5), 5, None),
    (dict(f=700, g=100, tiny=5, fresh=200), 5, "x in fresh (app): new"),
    (dict(f=400, g=100, tiny=5), 5, None)])
def test_what_fails_a_build(sh, after, percent, culprit):
    sides(sh, [EXACT, WORK, APP, *functions(f=900, g=100, tiny=5)],
          [EXACT, WORK, APP, *functions(**after)])
    complaint = gate(sh, percent, status=2 if culprit else 0)

    assert culprit in complaint if culprit else "regression" not in complaint


def test_only_a_whole_interval_over_the_limit_fails(sh):
    def run(rate):
        return [("event", "x", 100, 0), WORK, ("event", "y", 100, 1), APP,
                ("symbol", "f", rate, 1000)]

    sides(sh, run(1000), run(1100))

    assert "neither clear nor ruled out for x;" in gate(sh, 9.9, status=0)
    assert "regression over 5%: x" in gate(sh, 5, status=2)


def test_names_stay_text(sh):
    name = '=a,"b";\\n\\033[2J</script>'
    sides(sh, [EXACT, WORK, APP, ("symbol", name, 10)], [EXACT, WORK, APP, ("symbol", name, 20)])
    shown = '=a,"b";\\x0a\\x1b[2J</script>'

    assert shown in found(json.loads(text(sh, "--diff", "a", "b", "--format=json")))
    assert records(sh, "--diff", "a", "b")[1]["symbol"] == "'" + shown
    assert shown in text(sh, "--diff", "a", "b") and shown in gate(sh, 5, status=2)


def test_refusals(sh):
    sides(sh, [EXACT, APP, *functions(f=1)], [("event", "y", 1, -1), APP, *functions(f=1)])
    for words, cause in [
            ("--diff a b", "share no event"), ("--diff a", "two sides"),
            ("--diff a absent", "absent"), ("--diff a a --session-dir=a", "--session-dir"),
            ("--fail-over=5", "add --diff"), ("--diff a a --fail-over=-1", "percentage"),
            ("--diff a a --fail-over=nan", "percentage"), ("--diff a a -c", "-c"),
            ("--diff a a --summary", "choose one"), ("--diff a a -r", "order"),
            ("--diff a a --format=trace", "json"), ("--format=json {} {}", "use --diff"),
            ("{ { } }", "two groups"), ("{} {} {}", "two groups"), ("} { {}", "two groups")]:
        assert cause in sh.refused("opreport", *words.split())


def test_replays_differ_only_where_a_doubling_is_planted():
    trace = Trace("xz")
    trials = compare_replays(trace, trace.tenths(), 14)

    assert sum(bool(trial.false) for trial in trials) <= 1
    assert sum(trial.found and trial.held for trial in trials) >= 13


def test_two_windows_of_one_session(sh):
    make_session(sh, [SAMPLED, APP, *functions(f=1000), ("during", 50, 99), *functions(late=1000)])
    report = sh.report("--diff", "{", "time:0-0.04", "}", "{", "time:0.06-0.1", "}")

    assert list(found(report)) == [None, "late"]
    assert report["warnings"] == []


def test_windows_should_be_as_long_even_in_a_command(sh):
    make_session(sh, [SAMPLED, APP, *functions(f=1000)])
    report = sh.report("--diff", "{", "time:0-0.01", "}", "{", "time:0.05-0.1", "}")

    assert "differ in length (10.0 ms and 50.0 ms)" in report["warnings"][0]


def test_each_side_names_its_window(sh):
    sides(sh, *[[SAMPLED, APP, *functions(f=1000)]] * 2)
    said = sh.run("opreport", "--diff", "a", "b", "time:10ms-").stderr

    assert "a: Showing only time:0.01-0.1" in said and "b: Showing only time:0.01-0.1" in said


def test_a_sum_of_images_is_not_named_after_one(sh):
    for name in ("previous", "current"):
        make_session(sh, [SAMPLED, ("image", "/lib/libz.so.1"), *functions(f=10),
                          ("image", "/opt/libz.so.2"), *functions(f=30)], name)

    assert text(sh, "-nf", "{", "session:previous", "}", "{}").split() == [
        "400", "100.000", "0", "libz.so"]


def test_a_row_vanishes_whatever_it_has_of_an_unshared_event(sh):
    make_session(sh, [SAMPLED, APP, *functions(f=10, gone=10)], name="old")
    make_session(sh, [SAMPLED, ("event", "y", 10, -1), APP, ("symbol", "f", 10, 0),
                      ("symbol", "gone", 0, 10)])

    assert "100 --- --- gone" in " ".join(text(sh, "-ln", "{", "session:old", "}", "{}").split())
