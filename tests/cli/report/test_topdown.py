# SPDX-License-Identifier: GPL-2.0-or-later
"""The vendors' tables against perf's reading of them, and top-down analysis on a pretend PMU."""

import random
import re
from collections import Counter

import pytest

from pipeline import CPUS, VERDICTS, planned_events, replay, score
from replays import write_rows
from reports import on_screen, records, text
from vendor_tables import MODELS, encode, entries, needs_tables

pytestmark = needs_tables

SAPPHIRE_RAPIDS, ZEN_4, V2 = "GenuineIntel-6-8F-8", "AuthenticAMD-25-11-1", "0x00000000410fd4f0"


def plan(sh, cpu, *settings):
    settings = settings or ["--preset=topdown"]
    return sh.run("opcontrol", f"--cpu-id={cpu}", "--plan", *settings).stdout


def codes(sh, cpu):
    lines = sh.run("ophelp", f"--cpu-id={cpu}", "--codes").stdout.splitlines()
    return {name.lower(): {key: int(value, 0) for key, value in re.findall(r"(\w+)=(\d\w*)", rest)}
            for name, _, rest in (line.partition(" ") for line in reversed(lines))
            if rest.startswith("type=4")}


@pytest.mark.parametrize("cpu", MODELS)
def test_every_core_event_is_encoded_as_perf_would(sh, cpu):
    ours = codes(sh, cpu)
    events = [entry for entry in entries(MODELS[cpu]) if entry.name and entry.pmu == "default_core"]
    assert len(events) > 100
    for entry in events:
        config, config1, period = encode(entry.event, cpu.startswith("0x"))
        found = ours[entry.name]
        assert (found["config"], found["config1"]) == (config, config1), entry.name
        assert not period or found["count"] == period or "period=2000003" in entry.event


def seats(masks):
    """Whether each can have a counter of its own."""
    return not masks or any(seats([mask & ~(1 << bit) for mask in masks[1:]])
                            for bit in range(32) if masks[0] >> bit & 1)


@pytest.mark.parametrize("cpu", MODELS)
def test_every_turn_of_a_topdown_plan_fits_the_counters(sh, cpu):
    listing, known = plan(sh, cpu), codes(sh, cpu)
    rows = re.findall(r"^ +(\d+) +\d+ +\d+ +(\d+) +[\d.]+%  ([^\s,]+)", listing, re.MULTILINE)
    masks = {directory: known[name.lower()]["counters"] for _, directory, name in rows}
    turns = [line.split() for line in re.findall(r"turn \d+: directories (.*)", listing)] or [
        [directory for its, directory, _ in rows if its == one] for one in {row[0] for row in rows}]
    assert {directory for turn in turns for directory in turn} == set(masks)
    assert 9 <= len(masks) <= 32
    assert all(seats(sorted((masks[directory] for directory in turn), key=int.bit_count))
               for turn in turns)
    assert not re.search(r"topdown-|_ANY\b(?<!MEM_ANY)", listing)


def number(text):
    return int(float(text)) if float(text).is_integer() else float(text)


def perfs_value(cpu, name, counts):
    """Evaluates perf's own parse of a formula. Intel's register reads as the events that we use."""
    metrics = {entry.metric_name: entry for entry in entries(MODELS[cpu]) if entry.metric_expr}
    width = {"x86/icelakex": 5}.get(MODELS[cpu], 6)
    register = {"topdown-retiring": "uops_retired.slots", "topdown-heavy-ops": "uops_retired.heavy",
                "topdown-fe-bound": "idq_uops_not_delivered.core",
                "topdown-be-bound": "topdown.backend_bound_slots",
                "topdown-mem-bound": "topdown.memory_bound_slots",
                "topdown-br-mispredict": "topdown.br_mispredict_slots"}

    def event(word):
        word = re.sub(r"^cpu@|@$|\\", "", word).replace(",", ".").replace("=", "_")
        if word in metrics:
            return value(word)
        if word == "topdown-bad-spec":
            return counts["topdown.slots"] - sum(map(event, [
                "topdown-retiring", "topdown-fe-bound", "topdown-be-bound"]))
        if word == "topdown-fetch-lat":
            return width * event("IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE")
        if word == "INT_MISC.RECOVERY_CYCLES_ANY":
            return 2 * event("INT_MISC.RECOVERY_CYCLES")
        return counts.get(register.get(word, word).lower(), float("nan"))

    def since(revision):
        return int((int(cpu, 16) ^ revision) & ~0xf0000f == 0 and int(cpu, 16) >= revision)

    constants = {"#SMT_on": 1, "#core_wide": 0, "#slots": 5 if cpu.endswith("d490") else 8}
    scope = {"Event": event, "Literal": constants.get, "Constant": number,
             "d_ratio": lambda a, b: a / b if b else 0,
             "Select": lambda a, condition, b: a if condition else b,
             "strcmp_cpuid_str": lambda revision: since(int(revision))}

    def value(metric):
        source = metrics[metric].metric_expr.ToPython()
        return eval(re.sub(r'(?<=strcmp_cpuid_str\()Event\(r"(\w+)"\)', r"\1", source)
                    .replace("Literal(#", "Literal('#").replace("_on)", "_on')")
                    .replace("_wide)", "_wide')").replace("#slots)", "#slots')"), scope)

    if name in metrics:
        return value(name) * float(re.match(r"[\d.]+", metrics[name].unit or "1")[0])


@pytest.mark.parametrize("cpu", MODELS)
def test_every_topdown_formula_gives_what_perfs_does(sh, cpu):
    events, generator, compared = planned_events(plan(sh, cpu)), random.Random(1), Counter()
    for _ in range(3):
        counts = {event: generator.randrange(10**4, 10**5) for event in events}
        write_rows(sh.directory / "trace", [["step", "function", "ns", *events], *(
            [str(step), "f", "1000000", *map(str, counts.values())] for step in range(60))])
        sh.run("replay", "trace", f"--cpu-id={cpu}")
        names = list(sh.report("--topdown")["formulas"])[1:]
        ours = sh.report("--summary", *(f"--metric=_{name}={name}" for name in names))["metrics"]
        for name, metric in zip(names, ours):
            truth = perfs_value(cpu, name, {key.lower(): 60 * n for key, n in counts.items()})
            if truth is not None and truth == truth:
                assert metric["estimate"] == pytest.approx(truth, rel=0.01, abs=0.05), name
                compared[name] += 1
    assert len(compared) >= 13


@pytest.mark.parametrize("cpu", CPUS)
def test_verdicts_are_right_and_intervals_hold(sh, cpu):
    right, held = score(sh, cpu, range(10))
    assert min(right) >= 9
    assert held >= 0.93


def test_a_short_run_names_no_wrong_bottleneck(sh):
    verdicts = []
    for seed in range(20):
        replay(sh, V2, seed, 0.03)
        for subject in sh.report("--topdown")["topdown"][1:]:
            verdicts.append(subject["verdict"])
            assert all(VERDICTS[subject["name"]].startswith(topic)
                       for topic in subject["bottlenecks"])
    assert any("too wide" in verdict for verdict in verdicts)


def test_every_format_has_the_same_and_needs_no_tables(sh):
    replay(sh, SAPPHIRE_RAPIDS, 1)
    sh.env["OPMUX_PMU_TABLES"] = "/nonexistent"
    subjects = sh.report("--topdown")["topdown"]
    nodes = [(subject["name"], node["topic"], node["estimate"], subject["verdict"])
             for subject in subjects for node in subject["nodes"]]
    assert nodes == [(row["name"], row["topic"], float(row["estimate"]), row["verdict"])
                     for row in records(sh, "--topdown")]
    shown = text(sh, "--topdown")
    assert all(subject["verdict"] in shown for subject in subjects)
    assert re.search(r"^    memory +6\d\.?\d*% .*<==$", shown, re.MULTILINE)
    for width in 80, 120:
        assert max(map(len, on_screen(sh, width, "opreport", "--topdown"))) <= width


def test_a_recording_without_them_says_what_to_record(sh):
    sh.record(["--event=page-faults"], "true")
    assert "--preset=topdown" in sh.refused("opreport", "--topdown")


@pytest.mark.parametrize("cpu, setting, event", [
    (SAPPHIRE_RAPIDS, "--metric=TMA_DRAM_BOUND", "MEMORY_ACTIVITY.STALLS_L3_MISS"),
    (SAPPHIRE_RAPIDS, "--preset=brmispredicts", "BR_MISP_RETIRED.ALL_BRANCHES"),
    ("genuineintel-6-97", "--preset=topdown", "cpu_core.TOPDOWN.SLOTS"),
    (SAPPHIRE_RAPIDS, "--event=topdown::bad_spec_slots", "TOPDOWN"),
    ("0x410fd4f0", "--metric=l1d_cache_mpki,ipc", "CPU_CYCLES")])
def test_metrics_and_groups_by_name(sh, cpu, setting, event):
    assert event in planned_events(plan(sh, cpu, setting))


@pytest.mark.parametrize("cpu, setting, words", [
    ("AuthenticAMD-25-1-1", "--preset=topdown", "--preset=overview"),
    (ZEN_4, "--metric=frontend_bond", "did you mean 'frontend_bound'"),
    (SAPPHIRE_RAPIDS, "--metric=memory_bandwidth_read", "outside the cores"),
    ("GenuineIntel-6-FF-1", "--preset=topdown", "do not know CPU GenuineIntel-6-FF-1"),
    ("Intel", "--preset=topdown", "like GenuineIntel-6-8F-8")])
def test_refusals_name_what_works(sh, cpu, setting, words):
    assert words in sh.refused("opcontrol", f"--cpu-id={cpu}", "--plan", setting)


def test_another_cpu_records_nothing(sh):
    assert "--plan" in sh.refused("opcontrol", f"--cpu-id={ZEN_4}", "--", "true")


@pytest.mark.parametrize("content, words", [(None, "missing"), (b"", "damaged"),
                                            (b'{"opmux-pmu-tables": 9}\n', "another version")])
def test_without_tables_the_rest_works(sh, content, words):
    sh.env["OPMUX_PMU_TABLES"] = str(sh.directory / "tables")
    if content is not None:
        (sh.directory / "tables").write_bytes(content)
    error = sh.refused("ophelp", f"--cpu-id={ZEN_4}")
    assert words in error and "scripts/pmu-tables" in error
    sh.record([], "true")


def test_search_finds_names_descriptions_and_metrics(sh):
    def found(*words):
        return re.findall(r"^\S+", sh.run("ophelp", f"--cpu-id={SAPPHIRE_RAPIDS}", *words).stdout,
                          re.MULTILINE)

    assert set(found("topdown.*_slots")) == {
        f"TOPDOWN.{name}_SLOTS" for name in ("BACKEND_BOUND", "BAD_SPEC", "BR_MISPREDICT",
                                             "MEMORY_BOUND")}
    assert {"ARITH.DIV_ACTIVE", "tma_divider"} <= set(found("divide"))
    assert "tma_retiring" in found("--metrics", "TopdownL1")
    assert found("-u", "TOPDOWN.BAD_SPEC_SLOTS") + found("TOPDOWN.BAD_SPEC_SLOTS") == ["4", "164"]


def test_precise_events_are_named(sh):
    replay(sh, "GenuineIntel-6-6A-6", 1, 0.1)
    precise = {event["name"] for event in sh.report("--summary")["events"] if event["precise"]}
    assert precise == {"BR_MISP_RETIRED.ALL_BRANCHES"}
    assert "without skid, for BR_MISP_RETIRED.ALL_BRANCHES\n" in text(sh, "--summary")


@pytest.mark.parametrize("model, name", [("Intel(R) Xeon(R)", "cache-miss%"),
                                         ("AMD EPYC 9654", "L2-miss%"), ("aarch64", "L1d-miss%")])
def test_built_in_metrics_are_named_for_what_they_mean(sh, model, name):
    (sh.directory / "trace").write_text(
        "step\tfunction\tns\tcache-misses\tcache-references\n0\tf\t1000000\t10\t40\n")
    sh.run("replay", "trace", f"--cpu-model={model}")
    assert [(metric["name"], metric["estimate"]) for metric in sh.report()["metrics"]] == [
        (name, 25)]
