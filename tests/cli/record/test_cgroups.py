# SPDX-License-Identifier: GPL-2.0-or-later
"""Recording one cgroup, and selecting cgroups in reports, against known numbers of page faults."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import uuid

import pytest
from pytest import approx

from cgroups import MAY_MAKE_CGROUPS, scratch_cgroup
from daemon_harness import EVENT, FAULTS
from harness import TIMEOUT, program
from privileges import IS_ROOT, PARANOID
from reports import text

WORKLOAD = program("faults")
MARKER = program("marker")


@pytest.fixture
def top():
    if not (IS_ROOT and MAY_MAKE_CGROUPS):
        pytest.skip("no permission to make and profile cgroups")
    with scratch_cgroup() as cgroup:
        yield cgroup


def script(*commands):
    return ["sh", "-ec", "\n".join(shlex.join(map(str, command)) for command in commands)]


def work(cgroup, units):
    return cgroup.running(WORKLOAD, units * FAULTS)


def units(sh, *selection):
    rows = sh.report("-l", *selection)["symbols"]
    return round(sum(row["events"][0]["estimate"] for row in rows
                     if row["symbol"].startswith("fault_")) / FAULTS)


def phases(sh):
    marks = sh.run(program("stored_marks"), "oprofile_data/samples/current").stdout
    return {name for name in ("inside", "outside", "script", "child") if name in marks}


def test_a_cgroup_includes_those_below_it_and_not_its_neighbour(sh, top):
    chosen, neighbour = top.child("web"), top.child("web2")
    sh.record([EVENT, f"--cgroup={chosen.path}"],
              *script(work(chosen, 1), work(chosen.child("worker"), 2), work(neighbour, 4)))
    report = sh.report()
    assert report["cgroup"] == chosen.path
    assert report["events"][0]["estimate"] == approx(3 * FAULTS, rel=0.1)
    assert units(sh) == 3
    assert units(sh, "cgroup:worker") == 2
    assert chosen.path in text(sh, "--summary")
    assert f"(cgroup {chosen.path})" in text(sh, "--sessions", "--format=json")


def test_a_cgroups_work_is_selected_by_cpu(sh, top):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("it takes two CPUs")
    sh.record([EVENT, f"--cgroup={top.path}"],
              *script(["taskset", "-c", cpus[0], *work(top, 1)],
                      ["taskset", "-c", cpus[1], *work(top, 2)]))
    assert [units(sh, f"cpu:{cpu}") for cpu in cpus[:2]] == [1, 2]


def test_reports_select_by_path_unit_container_and_glob(sh, top):
    container_id = uuid.uuid4().hex * 2
    unit, container = top.child("db.service"), top.child(f"docker-{container_id}.scope")
    sh.record([EVENT, "--system-wide"],
              *script(work(unit, 1), work(unit.child("backup"), 2), work(container, 4)))
    for name, expected in {top.path: 7, unit.path: 3, unit.path[1:]: 3, "db": 3, "db.service": 3,
                           f"{unit.path}/backup": 2, container_id[:12]: 4, "docker-*": 4,
                           f"{top.path}/*.service": 3, f"backup,{container_id}": 6}.items():
        assert units(sh, f"cgroup:{name}",
                     f"image:{WORKLOAD}") == expected, name
    assert "sampled cgroups to choose from" in sh.refused("opreport", "cgroup:/no/such")


def test_a_cgroup_that_comes_and_goes_keeps_its_name(sh, top):
    brief = top.child("brief")
    brief.remove()
    sh.record([EVENT, "--system-wide"],
              *script(["mkdir", brief.directory], work(brief, 1), ["rmdir", brief.directory]))
    assert units(sh, f"cgroup:{brief.path}") == 1


MOVER = """
import mmap, sys
for procs, pages in zip(sys.argv[1::2], sys.argv[2::2]):
    with open(procs, "w") as file:
        file.write("0")
    memory = mmap.mmap(-1, int(pages) * mmap.PAGESIZE)
    for at in range(0, len(memory), mmap.PAGESIZE):
        memory[at] = 1
"""


def test_a_process_is_followed_from_one_cgroup_to_the_next(sh, top):
    first, second = top.child("first"), top.child("second")
    sh.record([EVENT, "--system-wide"], sys.executable, "-c", MOVER,
              first.directory / "cgroup.procs", 4000, second.directory / "cgroup.procs", 8000)
    for cgroup, faults in (first, 4000), (second, 8000):
        assert sh.report(f"cgroup:{cgroup.path}")["events"][0]["estimate"] == approx(faults, 0.2)


def test_an_older_process_that_moves_in_gets_its_names(sh, top):
    with subprocess.Popen([WORKLOAD, "4000000000"], stdout=subprocess.PIPE) as older:
        try:
            older.stdout.readline()
            sh.record([EVENT, f"--cgroup={top.path}"], "sh", "-c",
                      f"echo {older.pid} >{top.directory}/cgroup.procs; sleep 0.5")
        finally:
            older.kill()
    assert sh.report("-l")["symbols"][0]["symbol"] == "fault_50"


def test_only_the_marks_of_the_cgroup_and_of_scripts_are_taken(sh, top):
    """Some are gone before their calls are taken, and those with a clock stay for a while."""
    sh.record([EVENT, f"--cgroup={top.path}"],
              *script([MARKER, "begin=outside"], [MARKER, "begin=outside", "clock=100"],
                      top.running(MARKER, "begin=inside", "clock=100", "forks=3"),
                      ["opcontrol", "--mark-begin=script"]))
    assert phases(sh) == {"inside", "child", "script"}


def test_without_a_command_the_run_ends_with_the_cgroup(sh, top):
    brief = top.child("brief")
    with subprocess.Popen(["operf", "--cgroup", brief.directory, "-e", "page-faults:10:0:0:1"],
                          cwd=sh.directory, env=sh.env, stderr=subprocess.PIPE, text=True) as operf:
        try:
            assert any("Profiler started" in line for line in operf.stderr)
            sh.run(*work(brief, 2))
            brief.remove()
            assert operf.wait(TIMEOUT) == 0
        finally:
            operf.kill()
    assert units(sh) == 2
    assert "was removed" in json.dumps(sh.report()["warnings"])


def test_ocount_counts_a_cgroup(sh, top):
    chosen = top.child("chosen")
    sh.run("ocount", "-G", chosen.path, "-b", "-f", "counts", "-e", "page-faults,task-clock",
           *script(work(chosen, 2), work(top.child("other"), 8), ["sleep", "0.3"]))
    rows = [line.split(",") for line in (sh.directory / "counts").read_text().splitlines()]
    counts = {row[0].split(":")[0]: int(row[1]) for row in rows if len(row) > 2}
    assert counts["page-faults"] == approx(2 * FAULTS, rel=0.1)
    assert counts["task-clock"] > 0


def test_the_daemon_keeps_the_name_and_looks_for_it_at_the_start(sh, top, daemon):
    name = f"unit-{uuid.uuid4().hex}"
    assert "could not start now" in sh.run("opcontrol", "--setup", f"--cgroup={name}").stderr
    assert f"Cgroup: {name}\n" in daemon("--status")
    assert "there is no cgroup" in sh.refused("opcontrol", "--start", f"--session-dir={daemon.dir}")
    unit = top.child(f"{name}.service")
    daemon.start()
    sh.run(*unit.running(daemon.workload, 2 * FAULTS))
    daemon.work(4)
    daemon("--stop")
    assert daemon.units() == 2
    unit.remove()
    assert "was removed" in sh.refused("opcontrol", "--start")
    daemon("--shutdown")
    daemon("--cgroup=none")
    assert "Cgroup" not in daemon("--status")


def test_paths_are_those_of_our_cgroup_namespace(sh, top):
    """The mount stays as it was, so it reaches above the namespace."""
    home = top.child("home")
    if not shutil.which("unshare") or sh.run("unshare", "-C", "true", status=None).returncode:
        pytest.skip("no cgroup namespaces")
    inner = home.child("inner")
    sh.run(*home.running("unshare", "-C", "opcontrol", EVENT, "--cgroup=/inner", "--",
                         *script(work(inner, 1), [WORKLOAD, 2 * FAULTS],
                                 inner.running(MARKER, "begin=inside"))))
    assert units(sh, "cgroup:inner") == units(sh) == 1
    assert phases(sh) == {"inside"}


def test_a_misspelt_cgroup_is_refused_with_the_nearest(sh, top):
    assert f"did you mean '{top.path}'?" in sh.refused("opcontrol", f"--cgroup={top.path}x")


@pytest.mark.skipif(PARANOID < 1, reason="anyone may profile whole CPUs")
def test_a_lack_of_privilege_is_refused_with_the_remedy(nobody, top):
    refusal = nobody.refused("opcontrol", EVENT, f"--cgroup={top.path}", "--", "true")
    assert "cgroup" in refusal and "run as root" in refusal


@pytest.mark.parametrize("argv", [["opcontrol", "--system-wide"], ["opcontrol", "--pid=1"],
                                  ["operf", "-s"], ["ocount", "-s"]])
def test_a_cgroup_goes_with_no_other_target(sh, argv):
    assert "--cgroup" in sh.refused(*argv, "--cgroup=x")


def test_a_recording_without_cgroups_says_why_none_can_be_selected(sh):
    sh.record([EVENT], WORKLOAD, FAULTS)
    assert "holds no cgroups; record with --system-wide" in sh.refused("opreport", "cgroup:/")
