# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks of real programs without frame pointers, beside perf's DWARF mode.

A stack is whole if it reaches the start of its thread. To check the frames themselves, both
profiles are reduced to their calls between named functions: those of ours should be in perf's too.
Both are folded without inlined functions. Arguments name the programs to run; the default is all.
"""

import json
import re
import shutil
import sys
import time
from pathlib import Path
from typing import NamedTuple

from common import Bench, children_seconds, main
from folded import CUT, stacks
from harness import OPCONTROL, OPREPORT

PERIOD = 250000
RUNS = "oprofile_data/samples/current/run-*"
ROOTS = re.compile(r"__libc_start_main|start_thread|clone3?$|_dl_start|_dl_init|runtime\.goexit"
                   r"|runtime\.mstart")

PYTHON = """
import json
def f(n): return n if n < 2 else f(n - 1) + f(n - 2)
for _ in range(40): f(27), json.loads(json.dumps([{"a": [x]} for x in range(20000)]))
"""
PERL = "my %h; $h{$_ % 999} = join ',', sort map { $_ * 7 % 11 } 1 .. 30 for 1 .. 400000"
SQL = """create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n
limit 1000000) insert into t select i * 7919 % 10007, hex(i) from n; create index x on t(b);
select count(distinct a) from t;"""
CXX = """#include <map>
#include <regex>
#include <string>
int main() {
    std::map<std::string, int> seen;
    std::regex pattern("([1-4]+)5.*");
    for (int i = 0; i < 2000000; i++) {
        std::string text = std::to_string(i % 50021);
        seen[text] += std::regex_match(text, pattern);
    }
}"""
RUST = """fn main() {
    let mut seen = std::collections::BTreeMap::new();
    for i in 0..5000000u64 { *seen.entry(format!("{}", i * 7919 % 50021)).or_insert(0) += 1; }
    println!("{}", seen.len());
}"""
GO = """package main
import ("fmt"; "sort")
func main() {
    for round := 0; round < 30; round++ {
        var all []string
        for i := 0; i < 100000; i++ { all = append(all, fmt.Sprint(i * 7919 % 50021)) }
        sort.Strings(all)
    }
}"""
SOURCES = {"a.cc": CXX, "a.rs": RUST, "a.go": GO,
           "text": "".join(f"{i * i % 100003} " for i in range(1500000))}

# How to build each, if at all, and how to run it.
PROGRAMS: dict[str, tuple[list[str], list[str]]] = {
    "python3": ([], ["/usr/bin/python3", "-c", PYTHON]),
    "perl": ([], ["perl", "-e", PERL]),
    "g++": ([], ["g++", "-O2", "-S", "a.cc"]),
    "xz": ([], ["xz", "-kf", "text"]),
    "sqlite3": ([], ["sqlite3", ":memory:", SQL]),
    "C++": (["g++", "-O2", "-o", "cxx", "a.cc"], ["./cxx"]),
    "Rust": (["rustc", "-O", "-o", "rust", "a.rs"], ["./rust"]),
    "Go": (["go", "build", "-o", "golang", "a.go"], ["./golang"]),
}
INTERPRETERS = ("python3", "perl")

Stacks = list[tuple[list[str], int]]


class Profile(NamedTuple):
    stacks: Stacks
    seconds: float  # from the recording to folded stacks

    def percent_whole(self) -> float:
        whole = sum(weight for frames, weight in self.stacks
                    if CUT not in frames[0] and any(map(ROOTS.match, frames[:4])))
        return 100 * whole / sum(weight for _, weight in self.stacks)


def record(bench: Bench, command: list[str]) -> float:
    """Returns our CPU seconds, with those of the processes that read binaries."""
    before = children_seconds()
    said = bench.run(OPCONTROL, "--callgraph=254", f"--event=cpu-clock:{PERIOD}:0:0:1", "--",
                     "bash", "-c", '"$@" >/dev/null && times', "bash", *command)
    its = sum(60 * int(minutes) + float(seconds.replace(",", "."))
              for minutes, seconds in re.findall(r"(\d+)m([\d.,]+)s", said))
    return children_seconds() - before - its


def fold_ours(bench: Bench) -> Profile:
    start = time.perf_counter()
    folded = stacks(bench.run(OPREPORT, "--format=folded", "--demangle=none", "--no-inline"))
    return Profile(folded, time.perf_counter() - start)


def profile_perf(bench: Bench, command: list[str]) -> Profile:
    bench.run("perf", "record", "-N", "-o", "perf.data", "--call-graph", "dwarf", "-e",
              "cpu-clock:u", "-c", str(PERIOD), *command)
    start = time.perf_counter()
    script = bench.run("perf", "script", "-F", "ip,sym", "--no-inline", "--no-demangle")
    samples = (sample.strip().splitlines() for sample in script.split("\n\n")[:-1])
    folded = [([line.split()[-1] for line in reversed(lines)] or ["?"], 1) for lines in samples]
    return Profile(folded, time.perf_counter() - start)


def percent_confirmed(ours: Stacks, theirs: Stacks) -> float:
    def calls(profile: Stacks) -> list[tuple[str, str, int]]:
        return [(caller, callee, weight) for frames, weight in profile
                for caller, callee in zip(frames, frames[1:])]

    known = {(caller, callee) for caller, callee, _ in calls(theirs)}
    names = {name for frames, _ in theirs for name in frames}
    judged = [call for call in calls(ours) if call[0] in names and call[1] in names]
    return (100 * sum(weight for *call, weight in judged if tuple(call) in known)
            / max(sum(weight for *_, weight in judged), 1))


def note_costs(bench: Bench, name: str, seconds: float) -> None:
    report = json.loads(bench.run(OPREPORT, "--format=json"))
    samples = report["events"][0]["samples"]
    size = sum(run.stat().st_size for run in Path(bench.directory).glob(RUNS))
    bench.at_most(f"{name}: the recorder's CPU time a sample",
                  report["cost"]["recorder_ns"] / 1000 / samples, 10, "us")
    bench.note(f"{name}: with starting up and reading binaries", 1e6 * seconds / samples, "us")
    bench.at_most(f"{name}: stored a sample", size / samples, 30, "bytes")


def measure_program(bench: Bench, name: str, command: list[str]) -> None:
    note_costs(bench, name, record(bench, command))
    ours = fold_ours(bench)
    least = 99 if name in INTERPRETERS else 0.0
    if shutil.which("perf"):
        perf = profile_perf(bench, command)
        least = max(least, round(perf.percent_whole() - 1, 1))
        bench.note(f"{name}: perf's whole stacks", perf.percent_whole(), "%")
        if perf.percent_whole() > 50:
            bench.at_least(f"{name}: calls that perf saw too",
                           percent_confirmed(ours.stacks, perf.stacks), 95, "%")
        bench.at_least(f"{name}: folding, times as fast as perf", perf.seconds / ours.seconds, 10)
    bench.at_least(f"{name}: whole stacks", ours.percent_whole(), least, "%")


def measure(bench: Bench) -> None:
    for name, text in SOURCES.items():
        Path(bench.directory, name).write_text(text)
    for name in sys.argv[1:] or PROGRAMS:
        build, command = PROGRAMS[name]
        if not shutil.which((build or command)[0]):
            print(f"  {name} skipped: it is not installed")
            continue
        if build:
            bench.run(*build)
        measure_program(bench, name, command)


if __name__ == "__main__":
    main("Unwinding programs without frame pointers", measure)
