# SPDX-License-Identifier: GPL-2.0-or-later
"""Accuracy on replayed traces. Seeds are fixed, so the margins are the product's own targets."""

import random
from statistics import mean

import pytest

from replays import REAL, TRACES, Trace, perf_error, score, write_rows

SEEDS = range(12)
# The model is cheap, and its error varies much from seed to seed.
PERF_SEEDS = range(30)
HEADER = "step\tfunction\tns\tloads\tstores\n"
SMALL = HEADER + "".join(f"{step}\t{name}\t500000\t{loads}\t7\n"
                         for step in range(40) for name, loads in [("main", 30), ("größe", 10)])


@pytest.fixture(scope="module")
def real():
    traces = {name: Trace(name) for name in REAL}
    return {name: (trace, score(trace, SEEDS)) for name, trace in traces.items()}


@pytest.mark.parametrize("tick_ms, most", [(4, 0.30), (1, 0.50)])
def test_error_is_a_fraction_of_perfs(real, tick_ms, most):
    ours = mean(scores.totals.error for _, scores in real.values())
    assert ours <= most * mean(perf_error(trace, tick_ms, PERF_SEEDS) for trace, _ in real.values())


@pytest.mark.parametrize("name", REAL)
def test_intervals_hold_the_truth_and_are_not_too_wide(real, name):
    _, scores = real[name]
    assert scores.totals.coverage >= 90
    assert scores.functions.coverage >= 90
    assert scores.totals.width_over_error <= 4


def test_rare_events_are_held_or_warned_of(real):
    assert min(mean(scores.rare_totals.held_or_warned) for _, scores in real.values()) >= 0.9


@pytest.mark.parametrize("name, stretch", [("frame4", 0.5), ("frame4", 1), ("frame4", 2),
                                           ("frame4", 4), ("frame4", 16), ("frame7", 1)])
def test_rotation_cannot_lock_on_to_a_loop(name, stretch):
    scores = score(Trace(name, stretch), SEEDS[:8])
    assert scores.totals.error <= 4
    assert scores.totals.coverage >= 90
    assert scores.functions.coverage >= 90


@pytest.mark.parametrize("name, options, most", [
    ("sqlite", ["--sample-cost=10000"], 3.5),
    ("python", ["--sample-cost=10000", "--pace=Ir"], 3),
    ("sqlite", ["--hit-cost=0.7", "--pace=Ir"], 2.5)])
def test_sets_that_slow_the_program_unevenly_are_corrected(real, name, options, most):
    scores = score(real[name][0], SEEDS, ["--shuffle", *options])
    assert scores.totals.error <= most
    assert scores.totals.coverage >= 90
    assert scores.functions.coverage >= 90
    assert scores.totals.width_over_error <= 4


@pytest.mark.parametrize("name, stretch", [("frame4", 0.5), ("frame4", 1), ("frame7", 1)])
def test_automatic_turns_cannot_lock_on_to_a_loop(name, stretch):
    scores = score(Trace(name, stretch), range(24), ["--shuffle", "--mux-interval=0"])
    assert scores.totals.error <= 4.5
    assert scores.totals.coverage >= 88


def test_turns_of_random_lengths_keep_the_shares_of_successive_functions(sh):
    shares = {"first": 50, "second": 30, "third": 20}
    names = [name for name, share in shares.items() for _ in range(24 * share)]
    write_rows(sh.directory / "trace", [
        ["step", "function", "ns", *(f"e{number}" for number in range(12))],
        *([str(step), name, *["1000000"] * 13] for step, name in enumerate(names))])
    errors = []
    for seed in SEEDS:
        sh.run("replay", "trace", "--counters=2", "--mux-interval=0", f"--seed={seed}")
        errors += [abs(figure["estimate"] / 24e6 - shares[row["symbol"]])
                   for row in sh.report("-l")["symbols"] for figure in row["events"]]
    assert mean(errors) < 0.5
    assert max(errors) < 2


def replay_steps(sh, steps, *options):
    """Yields the summary of `loads`, a busy event beside a quiet one, and its true total."""
    (sh.directory / "trace").write_text("step\tfunction\tns\tloads\tstores\tpace\n" + "".join(
        f"{number}\tmain\t250000\t{loads}\t1\t{pace}\n"
        for number, (loads, pace) in enumerate(steps)))
    for seed in SEEDS:
        sh.run("replay", "trace", "--counters=1", f"--seed={seed}", "--pace=pace", *options)
        yield sh.report("--summary")["events"][0], sum(loads for loads, _ in steps)


def test_a_pace_corrects_a_cost_that_was_misjudged(sh):
    for figure, truth in replay_steps(sh, [(5000, 100)] * 2000, "--hit-cost=50"):
        assert figure["estimate"] == pytest.approx(truth, rel=0.01)


def test_a_pace_sees_the_bursts_between_turns(sh):
    busy = [20000 if number % 397 == 9 else 100 + number * 37 % 61 for number in range(2000)]
    for figure, truth in replay_steps(sh, [(loads, 2 * loads) for loads in busy]):
        assert figure["estimate"] == pytest.approx(truth, rel=0.01)


def test_bursts_of_an_unrelated_pace_are_ignored(sh):
    steps = [(1000 + number * 37 % 61, 9000 if number % 97 == 9 else number % 3)
             for number in range(2000)]
    for figure, truth in replay_steps(sh, steps):
        assert figure["estimate"] == pytest.approx(truth, rel=0.01)
        assert figure["high"] - figure["low"] < 0.04 * truth


def replayed(sh, trace, *options):
    sh.run("replay", trace, *options)
    return sh.run("opreport", "-l", "--format=csv").stdout


def test_the_seed_decides_the_report(sh):
    first, again, other = (replayed(sh, TRACES / "frame4.tsv.zst", f"--seed={seed}")
                           for seed in (1, 1, 2))
    assert first == again != other


def test_enough_counters_give_the_truth(sh):
    (sh.directory / "trace").write_text(SMALL, encoding="utf-8")
    sh.run("replay", "trace", "--counters=2")
    report = sh.report("-l")
    assert [(event["name"], event["estimate"], event["exact"]) for event in report["events"]] == [
        ("loads", 1600, True), ("stores", 560, True)]
    assert [row["symbol"] for row in report["symbols"]] == ["main", "größe"]


@pytest.mark.parametrize("variant", [
    SMALL.replace("\n", "\r\n"), "\ufeff" + SMALL, "\ufeff" + SMALL.replace("\n", "\r\n"),
    SMALL.rstrip(), "# a comment\n\n" + SMALL,
], ids=["crlf", "bom", "both", "no last newline", "comment"])
def test_other_editors_files_are_accepted(sh, variant):
    (sh.directory / "plain").write_bytes(SMALL.encode())
    (sh.directory / "variant").write_bytes(variant.encode())
    assert replayed(sh, "variant", "--counters=1") == replayed(sh, "plain", "--counters=1")


@pytest.mark.parametrize("contents, position", [
    ("", "trace:1: no steps"),
    (HEADER, "trace:1: no steps"),
    ("step,function,ns,loads\n", "trace:1: bad header"),
    ("step\tfunction\tns\ta\t\tb\n", "trace:1: column 5"),
    ("step\tfunction\tns" + "\te" * 33, "trace:1: too many events"),
    (HEADER + "0\tmain\t5\t1\n", "trace:2: 4 columns"),
    (HEADER + "0\tmain\t5\t1\t1\t1\n", "trace:2: 6 columns"),
    (HEADER + "\n0\tmain\t5\t1\t-1\n", "trace:3: column 5"),
    (HEADER + "0\tmain\t5\t1.5\t1\n", "trace:2: column 4"),
    (HEADER + f"0\tmain\t5\t{2 ** 64}\t1\n", "trace:2: column 4"),
    (HEADER + "0\tmain\t5\t\x1b[2J\t1\n", "trace:2: column 4 holds '\\x1b"),
    (HEADER + "0\tmain\t0\t1\t1\n", "trace:2: column 3"),
    (HEADER + "0\t\t5\t1\t1\n", "trace:2: column 2"),
    (HEADER + "1\tmain\t5\t1\t1\n0\tmain\t5\t1\t1\n", "trace:3: column 1"),
    (SMALL + "\0", "trace is not text"),
], ids=lambda value: value if value.startswith("trace") else "")
def test_a_malformed_trace_is_refused_with_its_position(sh, contents, position):
    (sh.directory / "trace").write_bytes(contents.encode())
    assert position in sh.refused("replay", "trace")
    assert not (sh.directory / "oprofile_data").exists()


def test_a_truncated_archive_is_refused(sh):
    (sh.directory / "trace").write_bytes((TRACES / "frame4.tsv.zst").read_bytes()[:4000])
    assert "damaged" in sh.refused("replay", "trace")


def test_a_ratio_of_events_in_the_same_turns_is_surer_than_either(sh):
    generator, held, widths = random.Random(1), [], []
    busy = [generator.choice([1000, 2000, 9000]) for _ in range(400)]
    rows = [[load, round(load * generator.uniform(0.48, 0.52)), 1, 1] for load in busy]
    truth = sum(row[1] for row in rows) / sum(busy)
    write_rows(sh.directory / "trace", [["step", "function", "ns", *"abcd"], *(
        [str(step), "f", "1000000", *map(str, row)] for step, row in enumerate(rows))])
    for seed in range(20):
        sh.run("replay", "trace", "--counters=2", "--samples=100000", f"--seed={seed}")
        report = sh.report("-l", "--metric=half=b/a")
        for holder in report, report["symbols"][0]:
            ratio, event = holder["metrics"][0], holder["events"][0]
            held.append(ratio["low"] <= truth <= ratio["high"])
            widths.append((ratio["high"] - ratio["low"]) / truth
                          / ((event["high"] - event["low"]) / event["estimate"]))
    assert mean(held) >= 0.95
    assert max(widths) < 0.7  # independent errors would give 1.41


def test_no_function_has_more_than_all_of_a_window(sh):
    sh.run("replay", TRACES / "frame4.tsv.zst", "--samples=50")
    for start in range(10):
        report = sh.report("-l", f"time:0.{start}-0.{start}3")
        for column, event in enumerate(report["events"]):
            parts = [row["events"][column]["estimate"] or 0 for row in report["symbols"]]
            assert sum(parts) <= (event["estimate"] or 0) + len(parts) + 1
