# SPDX-License-Identifier: GPL-2.0-or-later
"""Whole stacks of programs without frame pointers."""

import shutil
from pathlib import Path

import pytest

from folded import CUT, assert_spinning_is_whole, faults_in_touch, stacks
from harness import ROOT, program

FAULTS = "--event=page-faults:1:0:0:1"
BACKTRACES = program("backtraces")
SOURCE = ROOT / "tests" / "programs" / "backtraces.c"


def record(sh, settings, *command):
    """What the command printed, as a set of lines, and the folded stacks."""
    said = sh.record(["--callgraph=200", *settings], *command).stdout
    return set(said.split()), sh.run("opreport", "--format=folded").stdout


def share(folded, wanted):
    found = stacks(folded)
    return (sum(weight for frames, weight in found if wanted(frames))
            / sum(weight for _, weight in found))


def test_frames_are_those_that_libgcc_finds(sh):
    truth, folded = record(sh, [FAULTS], BACKTRACES)
    assert len(truth) == 5
    assert faults_in_touch(folded) == truth


def test_without_root(nobody):
    shutil.copy(BACKTRACES, nobody.directory)
    if nobody.run("opcontrol", FAULTS, "--", "true", status=None).returncode:
        pytest.skip("only root may profile")
    assert_spinning_is_whole(record(nobody, ["--event=cpu-clock"], "./backtraces", "spin")[1])


@pytest.mark.parametrize("flags", [[], ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                                        "-g"], ["-fuse-ld=lld"], ["-fuse-ld=mold"]],
                         ids=["eh_frame", "debug_frame", "lld", "mold"])
def test_every_instruction_unwinds(sh, flags):
    if sh.run("cc", "-O2", "-D_GNU_SOURCE", *flags, "-o", "built", SOURCE, status=None).returncode:
        assert "-fuse-ld" in flags[0]
        pytest.skip("the linker is not installed")
    assert_spinning_is_whole(record(sh, ["--event=cpu-clock:100000"], "./built", "spin")[1])


def test_generated_code_is_crossed_by_its_frame_pointer(sh):
    folded = record(sh, [FAULTS], BACKTRACES, "generated")[1]
    assert faults_in_touch(folded) == {"?;?;?;main;generate;?;probe;touch"}


def test_a_stack_beyond_the_copy_is_marked(sh):
    truth, folded = record(sh, [FAULTS, "--stack-bytes=32768"], BACKTRACES, "large")
    assert faults_in_touch(folded) == truth
    (stack,) = faults_in_touch(record(sh, [FAULTS], BACKTRACES, "large")[1])
    # On arm64 the return address is at the near end of a frame.
    assert stack in (f"{CUT};large;probe;touch", f"{CUT};main;large;probe;touch")


def test_a_stack_beyond_the_depth_is_marked(sh):
    folded = record(sh, [FAULTS, "--callgraph=3"], BACKTRACES)[1]
    assert f"{CUT};recurse;recurse;probe;touch" in faults_in_touch(folded)
    assert all(stack.startswith(CUT) for stack in faults_in_touch(folded))


def test_frame_pointers_go_on_where_the_copy_ends(sh):
    folded = record(sh, [FAULTS, "--stack-bytes=512"], program("call_tree"), "100")[1]
    deep = [frames for frames, _ in stacks(folded) if frames[-2:] == ["descend", "touch"]]
    assert deep and all("main" in frames and frames.count("descend") >= 100 for frames in deep)


def test_frame_pointers_alone(sh):
    truth, folded = record(sh, [FAULTS, "--unwind=fp"], BACKTRACES)
    assert faults_in_touch(folded) and faults_in_touch(folded) != truth


LIBRARY = """
void NAME(void (*call)(void)) { volatile char room[SIZE]; room[0] = 0; call(); room[1] = 0; }
"""
LOADER = """
#include <dlfcn.h>
static volatile char pages[4 << 16];
static int next;
void touch(void) { pages[++next << 16] = 1; }
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        ((void (*)(void (*)(void)))dlsym(library, argv[i + 1]))(touch);
        dlclose(library);
    }
}
"""


def test_a_library_in_the_place_of_another_has_its_own_rules(sh):
    for name, size in ("first", 200), ("second", 400):
        sh.run("cc", "-O2", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}", "-o",
               f"{name}.so", "-xc", "-", input=LIBRARY)
    sh.run("cc", "-O2", "-o", "loader", "-xc", "-", "-ldl", input=LOADER)
    folded = record(sh, [FAULTS], "./loader", "./first.so", "first", "./second.so", "second")[1]
    found = {(frames[0], *frames[-3:]) for frames, _ in stacks(folded) if frames[-1] == "touch"}
    assert found == {("_start", "main", name, "touch") for name in ("first", "second")}


def test_kernel_frames_are_above_the_user_ones(sh):
    if sh.run("opcontrol", "--event=cpu-clock:250000:0:1:0", "--", "true", status=None).returncode:
        pytest.skip("no permission to sample the kernel")
    folded = record(sh, ["--event=cpu-clock:250000:0:1:0"], "dd", "if=/dev/zero", "of=/dev/null",
                    "bs=64k", "count=100000")[1]
    assert share(folded, lambda frames: "__libc_start_main" in frames[1]
                 and "vfs_read" in frames[3:]) > 0.3


@pytest.mark.parametrize("command", [
    ["/usr/bin/python3", "-c", "f = lambda n: n < 2 or f(n - 1) + f(n - 2); f(33)"],
    ["/usr/bin/perl", "-e", "my %h; $h{$_ % 999} .= join ',', sort 1 .. 9 for 1 .. 300000"]],
    ids=["python", "perl"])
def test_interpreters(sh, command):
    if not Path(command[0]).exists():
        pytest.skip("it is not installed")
    folded = record(sh, ["--event=cpu-clock:250000:0:0:1"], *command)[1]
    assert share(folded, lambda frames: "__libc_start_main" in "".join(frames[1:2])) > 0.95


GO = """package main
var sum int
//go:noinline
func leaf(i int) int { return i * i % 7 }
//go:noinline
func middle() { for i := 0; i < 100000000; i++ { sum += leaf(i) } }
func main() { middle() }
"""


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_a_go_leaf_without_a_frame_keeps_its_caller(sh):
    (sh.directory / "a.go").write_text(GO)
    sh.env["GOCACHE"] = str(sh.directory / "cache")
    sh.run("go", "build", "a.go")
    folded = record(sh, ["--event=cpu-clock:250000:0:0:1"], "./a")[1]
    (frames,) = (frames for frames, _ in stacks(folded) if frames[-1] == "main.leaf")
    assert frames[0].startswith("runtime.goexit")
    assert frames[1:] == ["runtime.main", "main.main", "main.middle", "main.leaf"]


def test_damaged_rules_cost_only_their_binary(sh):
    sh.run("objcopy", "--dump-section", ".eh_frame=rules", BACKTRACES, "copy")
    rules = (sh.directory / "rules").read_bytes()
    damaged = Path(BACKTRACES).read_bytes().replace(rules, bytes(byte ^ 0x5a for byte in rules))
    (sh.directory / "copy").write_bytes(damaged)
    folded = record(sh, ["--event=cpu-clock"], "sh", "-c", f"./copy spin; {BACKTRACES} spin")[1]
    assert 0.2 < share(folded, lambda frames: frames[0] == "_start" and "spin" in frames) < 0.8


def test_core_dumps_leave_out_the_copies(sh):
    command = ["sh", "-c", "cat /proc/$PPID/coredump_filter /proc/self/coredump_filter"]
    ours, its = sh.record(["--callgraph=8", FAULTS], *command).stdout.split()
    assert int(ours, 16) == 0
    assert its == Path("/proc/self/coredump_filter").read_text().strip()
