# SPDX-License-Identifier: GPL-2.0-or-later
"""The profile specification, --separate's layouts and OProfile's rarer options."""

import pytest

from reports import records, symbols, text
from sessions import TWO_EVENTS, make_session

LIBRARY, KERNEL, THREAD, CPU = 1, 2, 4, 8


def machine(sh, separate=0, events=(("event", "e", 10, -1),)):
    """Two CPUs with 1,000 samples between them, and 100 more that were only counted."""
    make_session(sh, [
        *events, ("system",), ("separate", separate),
        ("task", 10, 10, 0), ("image", "/bin/app"), ("symbol", "main", 10, 10),
        ("image", "/lib/libm.so"), ("symbol", "exp", 50), ("symbol", "?", 10),
        ("task", 20, 20, 1), ("image", "/bin/tool"), ("symbol", "work", 25, 10),
        ("image", "vmlinux"), ("symbol", "schedule", 15),
    ])


@pytest.mark.parametrize("separate, words, expected", [
    (0, ["app"], "main"), (LIBRARY, ["/bin/app"], "exp main"), (0, ["lib*"], "exp"),
    (LIBRARY, ["tool"], "work"), (KERNEL, ["image:tool"], "work schedule"),
    (KERNEL, ["lib-image:libm.so"], "exp"), (0, ["/boot/vmlinux-6.1"], "schedule"),
    (0, ["image-exclude:*m*"], "work main"), (0, ["tgid:20"], "work schedule"),
    (0, ["tid:10", "app", "tool"], "main"), (0, ["cpu:1"], "work schedule"),
    (KERNEL, ["-x"], "work main"), (0, ["-i", "exp,main", "-e", "exp"], "main"),
    (0, ["-rs", "symbol"], "work schedule main exp"), (0, ["-svma"], "main exp work schedule"),
    (0, ["session:c*", "session-exclude:old"], "exp work schedule main"),
])
def test_selecting_and_sorting(sh, separate, words, expected):
    machine(sh, separate)
    assert symbols(sh, *words) == expected.split()


def test_a_cpu_has_counted_totals_and_a_task_sampled_ones(sh):
    machine(sh)
    cpu, task = (sh.report(word)["events"][0] for word in ("cpu:0", "tid:10"))
    assert (cpu["estimate"], cpu["exact"], cpu["unattributed"]) == (7000, True, 1000)
    assert (task["estimate"], task["exact"], task["unattributed"]) == (6000, False, 0)
    assert task["low"] < 6000 and task["high"] > 7000


def test_events_are_selected_and_stay_scaled(sh):
    make_session(sh, TWO_EVENTS)
    for word in ("event:MISSES", "count:10", "unit-mask:0x41"):
        assert text(sh, "-n", word) == "      400 100.000 libm.so.6\n"


def test_a_selection_of_what_was_never_sampled_is_not_said_to_be_zero(sh):
    make_session(sh, [("event", "busy", 10, -1), ("event", "rare", 1000, -1), ("image", "/bin/app"),
                      ("symbol", "main", 100, 7)])
    words = "app", "--metric=x=rare/busy"
    report = sh.report("-l", *words)
    bins = sh.report("--timeline", *words)["timeline"]["bins"]

    assert "Events with no samples: rare (at most 700)\n" in text(sh, "app")
    assert [len(event["warnings"]) for event in report["events"]] == [0, 1]
    assert "rare: it happened but" in sh.run("opreport", "--format=prometheus", "app").stderr
    for holder in report, report["symbols"][0], bins[0]:
        assert holder["metrics"][0]["estimate"] is None


def test_unit_masks_merge(sh):
    make_session(sh, [("event", "e", 10, 0, 1), ("event", "e", 10, 1, 2), ("image", "/bin/app"),
                      ("symbol", "main", 10, 30)])
    assert text(sh, "-n", "-m", "unitmask") == "      400 100.000 app\n"


def test_dependent_images_nest(sh):
    machine(sh, LIBRARY)
    assert text(sh, "app").splitlines()[2:] == [
        "             e:10|", "  samples|      %|", "-" * 18, "      600 100.000 app",
        "\t             e:10|", "\t  samples|      %|", "\t" + "-" * 18,
        "\t      500 83.3333 libm.so", "\t      100 16.6667 app"]
    assert text(sh, "-n%").splitlines()[1] == "\t      500 45.4545 libm.so"
    assert "\t" not in text(sh, "--merge=lib")
    assert text(sh, "-l").splitlines()[2:4] == [
        "samples  %        image name               app name                 symbol name",
        "500      45.4545  libm.so                  app                      exp"]
    assert sh.report()["images"][0]["applications"][0]["application"] == "/bin/app"


def test_a_column_for_each_cpu(sh):
    machine(sh, CPU)
    assert text(sh, "-l").splitlines()[2:8] == [
        "Samples on CPU 0", "Samples on CPU 1",
        "samples  %        samples  %        app name                 symbol name",
        "500      71.4286  0              0  libm.so                  exp",
        "100      14.2857  0              0  (unattributed)           (unattributed)",
        "100      14.2857  0              0  app                      main"]
    parts = sh.report()["parts"]
    assert [(p["cpu"], p["events"][0]["estimate"]) for p in parts] == [(0, 7000), (1, 4000)]
    assert [(r["cpu"], r["estimate"]) for r in records(sh)[:2]] == [("0", "5000"), ("1", "2500")]


def test_columns_of_cpus_own_up_to_having_no_metrics(sh):
    machine(sh, CPU)
    result = sh.run("opreport", "--metric=twice=2*e")
    assert "metrics are left out" in result.stderr and "define one" not in result.stderr
    assert "twice" in text(sh, "--metric=twice=2*e", "--merge=cpu")


def test_columns_vary_along_one_axis(sh):
    machine(sh, THREAD, [("event", "e", 10, 0), ("event", "f", 10, 1)])
    assert "differ in event and tid" in sh.refused("opreport")
    assert "           tid:10|           tid:20|" in text(sh, "event:f")
    assert "Processes with a thread group ID of 20" in text(sh, "event:f", "-mtid")
    assert "             e:10|             f:10|" in text(sh, "--merge=tgid")


def test_addresses_sort_by_application(sh):
    machine(sh, KERNEL)
    assert symbols(sh, "-d", "-s", "app-name") == ["exp", "main", "work", "schedule"]


def test_running_totals_and_addresses(sh):
    machine(sh)
    assert text(sh, "-law", "cpu:1", "tool").splitlines()[2:] == [
        "vma      samples  cum. samples  %        cum. %     symbol name",
        "00000030 250      250           100.000  100.000    work"]


@pytest.mark.parametrize("words, said", [
    (["nothing"], "/bin/app, /bin/tool"), (["cpu:7"], "are: 0, 1"), (["event:x"], "are: e"),
    (["tid:x"], "takes numbers"), (["session:x*"], "are: current"), (["archive:a"], "archives"),
    (["-X"], "--xml"), (["{", "app", "}"], "differential"), (["-a"], "--symbols"),
    (["-l%"], "--global-percent"), (["-m", "x"], "unitmask"), (["-p", "absent"], "absent"),
])
def test_refusals(sh, words, said):
    machine(sh)
    assert said in sh.refused("opreport", *words)


def test_oprofiles_own_samples_are_refused_by_name(sh):
    (sh.directory / "oprofile_data/samples/current/{kern}").mkdir(parents=True)
    assert "{kern}" in sh.refused("opreport")
