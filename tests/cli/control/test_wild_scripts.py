# SPDX-License-Identifier: GPL-2.0-or-later
"""Command sequences that public scripts and manuals give OProfile, and what each reads back.

Only the events differ: the timer stands for cycles, and page faults for any second event. They run
in a private mount namespace, because they rely on /var/lib/oprofile.
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness import program

CYCLES = "cpu-clock:100000"
OTHER = "page-faults:100"
FAULTS = 20000
READERS = 54321
MOUNTS = f"""
mount -t tmpfs none /var/lib
sed '/^oprofile:/d' /etc/group >group && echo oprofile:x:{READERS}: >>group
mount --bind group /etc/group
echo ready && exec cat
"""


class Machine:
    def __init__(self, sh, pid):
        self.sh = sh
        self.enter = ["nsenter", "--mount", f"--target={pid}", "--wd"]
        self.app = shutil.copy(program("faults"), sh.directory / "app")
        # Not the running kernel's, as happens often enough; its names must then not be used.
        vmlinux = shutil.copy(program("nested"), sh.directory / "vmlinux")
        (sh.directory / "modules").mkdir()
        self.words = dict(app=self.app, vmlinux=vmlinux, cycles=CYCLES, other=OTHER,
                          work=f"{self.app} {FAULTS}",
                          # Enough for the default event to find it in user mode.
                          long_work=f"{self.app} {20 * FAULTS}")

    def run(self, line, **options):
        return self.sh.run(*self.enter, *shlex.split(line.format(**self.words)), **options)

    def __call__(self, script):
        """Every line must succeed. Returns the last one's output."""
        return [self.run(line).stdout for line in script.strip().splitlines()][-1]


@pytest.fixture
def machine(sh):
    if os.geteuid() != 0:
        pytest.skip("OProfile's scripts run as root")
    with subprocess.Popen(["unshare", "--mount", "sh", "-ec", MOUNTS], cwd=sh.directory,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline() != b"ready\n":
            pytest.skip("no private mount namespace here")
        machine = Machine(sh, holder.pid)
        yield machine
        machine("opcontrol --shutdown")


def rows_of(report):
    return [line.split() for line in report.splitlines() if re.match(r"\s*\d", line)]


def samples_of(report, *last_fields):
    return sum(int(row[0]) for row in rows_of(report)
               if tuple(row[-len(last_fields):]) == last_fields)


def test_autotest(machine):
    symbols = machine("""
        opcontrol --setup --vmlinux={vmlinux} --event=default
        opcontrol --shutdown
        opcontrol --reset
        opcontrol --start
        {work}
        opcontrol --stop
        opcontrol --dump
        opreport -l {vmlinux} -p modules""")
    assert rows_of(symbols) and "fault_50" not in symbols
    assert str(machine.app) in machine("opreport --long-filenames")
    machine("opcontrol --shutdown")


def test_mmtests(machine):
    machine("""
        bash opcontrol --reset
        bash opcontrol --stop
        bash opcontrol --reset
        bash opcontrol --deinit
        bash opcontrol --callgraph=8 --setup --event {cycles} --event {other} --vmlinux={vmlinux}
        """)
    assert "opreport error" in machine.run("opreport", status=1).stderr
    assert "fault_50" in machine("""
        bash opcontrol --start
        {work}
        bash opcontrol --dump
        opreport
        opreport -p modules
        opreport -p modules --callgraph
        opreport -p modules -l""")
    assert "fault_50" in machine("opannotate --assembly -p modules")


def libhugetlbfs_events(report, event, image):
    """Its parser: events are samples times the period, found through the header."""
    header, body = report.split("samples|", 1)
    counted = [line for line in header.splitlines() if re.match("Counted .* events", line)]
    column = next(index for index, line in enumerate(counted) if event in line)
    assert event[:12] in header.splitlines()[-2].split("|")[column]
    rows = [line for line in body.splitlines() if re.match(r"\s+\d", line) and f" {image}" in line]
    return int(rows[0].split()[2 * column]) * int(re.search(r" count (\d+)", counted[column])[1])


def test_libhugetlbfs(machine):
    assert re.search("^page-faults:", machine("opcontrol --list-events"), re.MULTILINE)
    live = machine("""
        bash opcontrol --deinit
        bash opcontrol --setup --event {cycles} --event {other} --vmlinux={vmlinux}
        bash opcontrol --start
        {work}
        opcontrol --dump
        opreport -x""")
    final = machine("""
        opcontrol --stop
        opcontrol --dump
        opreport""")
    for report in (live, final):
        assert libhugetlbfs_events(report, "page-faults", "app") == pytest.approx(FAULTS, rel=0.1)
        assert libhugetlbfs_events(report, "cpu-clock", "vmlinux") > 0
    machine("opcontrol --shutdown \n opcontrol --deinit")


def test_dbt2(machine):
    machine("""
        opcontrol --vmlinux={vmlinux} -c 100
        opcontrol --start-daemon -e page-faults:100:0:1:1
        opcontrol --start
        {work}
        opcontrol --reset
        {work}
        opcontrol --dump
        opreport -l -p modules -o flat
        opreport -l -c -p modules -o graph
        opcontrol --stop
        opannotate --source --assembly
        opannotate --source --output-dir=annotated
        opcontrol --shutdown""")
    directory = machine.sh.directory
    assert samples_of((directory / "flat").read_text(), "app", "fault_50") == pytest.approx(
        FAULTS / 2 / 100, rel=0.3)
    assert "fault_50 [self]" in (directory / "graph").read_text()
    assert list((directory / "annotated").rglob("faults.c"))


def test_eclipse(machine):
    report = machine("""
        opcontrol --init
        opcontrol --help
        opcontrol --shutdown
        opcontrol --reset
        opcontrol --setup --separate=library,kernel, --no-vmlinux --image={app} --callgraph=4 \
            --event={cycles}:0:1:1
        opcontrol --start
        {work}
        opcontrol --dump
        ls /var/lib/oprofile/lock /var/lib/oprofile/complete_dump /var/lib/oprofile/samples
        opcontrol --shutdown
        opreport""")
    applications = {line.split()[-1] for line in report.splitlines() if re.match(r" +\d", line)}
    assert applications - {"(unattributed)"} == {"app"}
    assert re.search(r"^\t +\d.* no-vmlinux$", report, re.MULTILINE)


def test_yocto(machine):
    status = machine("""
        opcontrol --no-vmlinux --event={other} --start
        opcontrol --vmlinux={vmlinux}
        opcontrol --status""")
    assert "vmlinux file: none" in status
    status = machine("""
        opcontrol --shutdown
        opcontrol --vmlinux={vmlinux} --event={other} --event={cycles}
        opcontrol --start-daemon
        opcontrol --status""")
    assert "Daemon paused" in status and f"vmlinux file: {machine.words['vmlinux']}" in status
    for runs in (1, 2):
        report = machine("opcontrol --start \n {work} \n opcontrol --shutdown \n opreport")
        assert libhugetlbfs_events(report, "page-faults", "app") == pytest.approx(
            runs * FAULTS, rel=0.1)
    machine("""
        opreport -f
        opreport -l {vmlinux}
        opreport --callgraph {vmlinux}
        opcontrol --reset""")
    machine.run("opreport", status=1)


def test_suse_and_red_hat_manuals(machine):
    report = machine("""
        opcontrol --setup --vmlinux={vmlinux}
        opcontrol --no-vmlinux --callgraph 4
        opcontrol --event={cycles}:0
        opcontrol --event={cycles}:0:1
        opcontrol --separate=none
        opcontrol --start
        {work}
        opcontrol --stop
        opcontrol --dump
        opreport""")
    assert samples_of(report, "no-vmlinux")
    assert machine("ophelp") == machine("opcontrol --list-events")
    machine("""
        opreport --demangle smart {app}
        opcontrol --shutdown
        opannotate --source --base-dirs=/ --search-dirs=/ --output-dir=annotated/ {app}""")


def test_gprof2dot(machine):
    report = machine("""
        opcontrol --callgraph=16 --event={other}
        opcontrol --start
        {work}
        opcontrol --stop
        opcontrol --dump
        opreport -cgf""")
    lines = report[report.index("\nsamples") + 1:].splitlines()
    headings = re.split(r"\s\s+", lines[0])
    assert set(headings) <= {"samples", "%", "linenr info", "image name", "app name", "symbol name"}
    entries = [entry.splitlines() for entry in re.split(r"^-+\n", "\n".join(lines[1:]) + "\n",
                                                        flags=re.MULTILINE) if entry]
    assert all(sum(not line[0].isspace() for line in entry) == 1 for entry in entries)
    assert any(re.search(r"faults\.c:\d+ .* fault_50 \[self\]$", line)
               for entry in entries for line in entry)


def test_wrstat(machine):
    report = machine("""
        opcontrol --reset
        opcontrol --deinit
        opcontrol --separate=cpu
        opcontrol --event={other}:0:1:1
        opcontrol --start --no-vmlinux --session-dir=data/
        {work}
        opcontrol --stop
        opcontrol --dump
        opcontrol --shutdown
        opreport --session-dir=data/ -l""")
    row, = (row for row in rows_of(report) if row[-2:] == ["app", "fault_50"])
    cpus = len(re.findall("^Samples on CPU", report, re.MULTILINE)) or 1
    assert len(row) == 2 * cpus + 2
    assert sum(map(int, row[:-2:2])) == pytest.approx(FAULTS / 2 / 100, rel=0.3)
    assert "fault_50" in machine("""
        operf --system-wide --separate-cpu --session-dir=data/ --events={other} {work}
        opreport --session-dir=data/ -l""")


def test_optop(machine):
    machine("""
        opcontrol --reset
        opcontrol --shutdown
        opcontrol --init
        opcontrol --setup --vmlinux=modules/../vmlinux --separate=cpu --event={other}
        opcontrol --status
        opcontrol --start""")
    for _ in range(2):
        report = machine("{work} \n opcontrol --dump \n opreport -l -p ./")
        row, = (row for row in rows_of(report) if row[-2:] == ["app", "fault_50"])
        assert sum(map(int, row[:-2:2])) == pytest.approx(FAULTS / 2 / 100, rel=0.3)
        machine("opcontrol --reset")


def test_squey_reads_without_root(machine, nobody):
    machine("""
        opcontrol --no-vmlinux --separate=kernel --event={cycles}
        opcontrol --start
        opcontrol --reset
        {work}
        opcontrol --dump""")
    reader = (f"setpriv --reuid=65534 --regid=65534 {{}} {nobody.directory}/bin/opreport "
              "--no-header ./app")
    report = machine(reader.format(f"--groups={READERS}"))
    application, first_image = report.splitlines()[:2]
    assert first_image.startswith("\t")
    assert 0 < int(first_image.split()[0]) < int(application.split()[0])
    assert "oprofile" in machine.run(reader.format("--clear-groups"), status=1).stderr


def test_combinatorrent(machine):
    status = machine("""
        opcontrol --setup --no-vmlinux
        opcontrol --init
        opcontrol --event={cycles}:0x00:0:1 --event={other}:0:0:1
        opcontrol --reset
        opcontrol --start --separate=thread,library
        opcontrol --dump
        opcontrol --shutdown
        opcontrol --status""")
    assert "Event 1: page-faults:100:0:0:1\nSeparate options: library thread\n" in status


def test_performance_modelisation(machine):
    details = machine("""
        opcontrol --event={other} --start
        {work}
        opcontrol --dump
        opreport
        opreport --threshold 10 --symbols --long-filenames image:app
        opreport -d""")
    assert re.search(r"fault_50\n  [0-9a-f]{8,16} +\d+ ", details)


def test_mysql_harness(machine):
    status = machine("""
        opcontrol --shutdown
        opcontrol --no-vmlinux
        opcontrol -i {app}
        opcontrol --start
        opcontrol --status""")
    assert re.findall(r"depth: (\d+)", status) == ["0"]
    machine("""
        {long_work}
        opcontrol --dump
        opcontrol --stop
        opreport --merge=tgid -l {app}
        opreport --merge=tgid --callgraph -l {app}
        opcontrol --save first
        rm -r /var/lib/oprofile/samples/first""")


def test_dbt3(machine):
    machine("""
        opcontrol --vmlinux={vmlinux}
        opcontrol --start-daemon
        opcontrol --start
        opcontrol --reset
        {work}
        opcontrol --dump
        opreport -l -o flat
        opcontrol --stop
        opcontrol --shutdown
        opannotate --source --output-dir=annotated
        opreport -l -c -p modules -o graph""")
    assert rows_of((machine.sh.directory / "flat").read_text())


def test_triage_script(machine):
    assert "Daemon running" in machine("""
        opcontrol --vmlinux={vmlinux}
        opcontrol --reset
        opcontrol --init
        opcontrol --start
        opcontrol --status""")
    assert "total:" in machine("""
        {long_work}
        opcontrol --dump
        opcontrol --shutdown
        opcontrol --deinit
        opreport
        opreport -l {app}
        opannotate -s {app}""")
