# SPDX-License-Identifier: GPL-2.0-or-later
"""The functions found in what real linkers and strippers make, against what nm and objdump say."""

import os
import re
import shutil

import pytest

from harness import ROOT, program

SOURCE = ROOT / "tests" / "programs" / "named_code.c"
LINKERS = ["bfd", "gold", "lld", "mold"]
CALLER = """
    int first(void), second(void), third(void);
    static int chosen(void) { return 1; }
    static void *choose(void) { return chosen; }
    int indirect(void) __attribute__((ifunc("choose")));
    void *volatile taken;
    #define CALLS(callee) int calls_##callee(void) { return callee() + 1; }
    CALLS(first) CALLS(second) CALLS(third) CALLS(indirect)
    void _start(void) { taken = third; }
"""
GO_PROGRAM = """package main
    %s
    //go:noinline
    func churn() (sum int) {
        for i := 0; i < 300000000; i++ { sum = sum*7 + i }
        return
    }
    func main() { churn() }
"""


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def functions(sh, binary):
    lines = sh.run(program("list_functions"), binary).stdout.splitlines()
    return {int(address, 16): (int(size, 16), name)
            for address, size, name in (line.split(" ", 2) for line in lines)}


def names(sh, binary):
    return {name for _, name in functions(sh, binary).values()}


def listed_by_nm(sh, binary):
    found = re.findall(r"^(\w+) (\w+) [Tt] (.*)", sh.run("nm", "-S", binary).stdout, re.MULTILINE)
    return {name: (int(address, 16), int(size, 16)) for address, size, name in found}


def hottest(sh, *command):
    sh.record(["--event=cpu-clock:1000000:0:0:1"], *command)
    return max(sh.report("-l")["symbols"], key=lambda row: row["events"][0]["samples"])["symbol"]


def compile_text(sh, text, *flags, compiler="cc", **options):
    (sh.directory / "a.c").write_text(text)
    return sh.run(compiler, "-O1", "a.c", "-o", "a", *flags, **options)


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("machine, flags", [
    ("x86_64", "-Wl,-z,lazy"),
    ("x86_64", "-no-pie -Wl,-z,now"),
    ("x86_64", "-fcf-protection -Wl,-z,ibtplt"),
    ("x86_64", "-Wl,-z,force-ibt"),
    ("x86_64", "-Wl,-z,retpolineplt"),
    ("aarch64", "-Wl,-z,lazy"),
    ("aarch64", "-no-pie -Wl,-z,force-bti"),
    ("aarch64", "-no-pie -Wl,-z,force-bti,-z,pac-plt"),
])
def test_a_call_leads_to_the_stub_of_its_callee(sh, linker, machine, flags):
    tools = f"{machine}-linux-gnu-"
    path = shutil.which(f"{tools}ld.{linker}") or shutil.which(f"ld.{linker}")
    need(f"{tools}gcc", path or f"ld.{linker}")
    (sh.directory / "ld").symlink_to(path)
    compile_text(sh, "void first() {} void second() {} void third() {}", "-shared", "-nostdlib",
                 compiler=f"{tools}gcc")
    (sh.directory / "a").rename(sh.directory / "callees.so")
    if compile_text(sh, CALLER, "callees.so", "-nostdlib", "-B.", *flags.split(),
                    compiler=f"{tools}gcc", status=None).returncode:
        pytest.skip("this linker has no such stubs")
    code = sh.run(f"{tools}objdump", "-d", "a").stdout
    sh.run(f"{tools}strip", "-K", "indirect", "a")
    found = functions(sh, "a")
    for callee in "first", "second", "third", "indirect":
        target = re.search(rf"<calls_{callee}>:.*?\t(?:callq?|bl)\s+(\w+)", code, re.DOTALL)[1]
        assert found[int(target, 16)][1] == f"{callee}@plt"


def test_mini_debug_info_adds_to_the_exported_names(sh):
    need("xz")
    sh.run("cc", "-O1", "-Wl,--export-dynamic-symbol=main", "-o", "a", SOURCE, "-ldl")
    sh.run("sh", "-ec", "objcopy --only-keep-debug a few; strip -K hot few; xz few; strip a;"
           "objcopy --add-section .gnu_debugdata=few.xz a whole; truncate -s -40 few.xz;"
           "objcopy --add-section .gnu_debugdata=few.xz a damaged")
    assert {"hot", "main"} <= names(sh, "whole")
    assert names(sh, "damaged") == names(sh, "a") == names(sh, "whole") - {"hot"}
    assert hottest(sh, "./whole", "spin") == "hot"


@pytest.mark.parametrize("imports, flags", [
    ("", []), ("", ["-buildmode=pie"]), ('import "C"', ["-buildmode=pie"])])
def test_stripped_go_program(sh, imports, flags):
    need("go")
    (sh.directory / "a.go").write_text(GO_PROGRAM % imports)
    sh.env.update(GOCACHE=str(sh.directory / "cache"), GOPATH=str(sh.directory / "go"))
    sh.run("go", "build", *flags, "-o", "a", "a.go")
    truth = listed_by_nm(sh, "a")
    sh.run("strip", "a")
    found = functions(sh, "a")
    for name in "main.churn", "main.main", "runtime.mallocgc":
        assert found[truth[name][0]][1] == name
    assert hottest(sh, "./a") == "main.churn"


@pytest.mark.parametrize("linker", LINKERS)
def test_stripped_functions_keep_their_bounds(sh, linker):
    need(f"ld.{linker}")
    sh.run("cc", "-O1", "-no-pie", f"-fuse-ld={linker}", "-o", "a", SOURCE, "-ldl")
    truth = listed_by_nm(sh, "a")
    sh.run("strip", "a")
    found = functions(sh, "a")
    for name in "hot", "main", "read_clock":
        assert found[truth[name][0]] == (truth[name][1], "")
    label = f"a+{truth['hot'][0]:#x}"
    assert hottest(sh, "./a", "spin") == label
    assert f"\n{label} " in "\n" + sh.run("opreport", "--format=folded").stdout


@pytest.mark.parametrize("linker", ["gold", "lld"])
def test_folded_functions_say_so(sh, linker):
    need(f"ld.{linker}")
    compile_text(sh, """
        #define SPIN(name) void name(void) { for (volatile int i = 0; i < 100000000; i++); }
        SPIN(_Z3onev) SPIN(_Z3twov)
        int main(void) { _Z3twov(); }
    """, "-fno-inline", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all")
    assert hottest(sh, "./a") == "one() (or 1 other)"
    assert "one()" in sh.run("opreport", "-l", "-i", "_Z3onev (or 1 other)").stdout
    assert "one()" in sh.run("opreport", "-l", "-i", "one").stdout


def test_aliases_versions_pieces_and_resolvers(sh):
    (sh.directory / "versions").write_text("V1 { local: old; new; }; V2 {} V1;")
    compile_text(sh, r"""
        #include <stdlib.h>
        #define ALIAS(name, of, ...) int name(void) __attribute__((alias(#of), __VA_ARGS__));
        int plain(void) { return 1; }
        ALIAS(__plain, plain) ALIAS(other, plain, weak) ALIAS(plain64, plain)
        ALIAS(retired, plain) asm(".symver retired, former@V1, remove");
        int _ZN1AC1Ev(void) { return 2; }
        ALIAS(_ZN1AC2Ev, _ZN1AC1Ev)
        int old(void) { return 3; }
        int new(void) { return 4; }
        asm(".symver old, call@V1; .symver new, call@@V2");
        static void *choose(void) { return plain; }
        int indirect(void) __attribute__((ifunc("choose")));
        asm(".text; .type bare, %function; bare: .cfi_startproc; ret; .cfi_endproc");
        asm(".section .text.unlikely; plain.cold: ret; .size plain.cold, . - plain.cold; .text");
    """, "-shared", "-fPIC", "-Wl,--version-script=versions")
    assert names(sh, "a") >= {
        "plain", "plain.cold", "_ZN1AC1Ev", "call@V1", "call@@V2", "choose", "bare"}
    sh.run("strip", "a")
    assert {"plain", "indirect@resolver"} <= names(sh, "a") and "indirect" not in names(sh, "a")


@pytest.mark.parametrize("layout", [
    "-Wl,-z,noseparate-code", "-Wl,-z,separate-code,-z,max-page-size=0x200000",
    "-Wl,-Ttext-segment=0x30000000", "-fuse-ld=lld", "-fuse-ld=mold"])
@pytest.mark.parametrize("place", ["file", "memfd"])
def test_library_that_is_unlinked_once_loaded(sh, layout, place):
    need(layout.replace("-fuse-ld=", "ld.") if "fuse" in layout else "ld")
    sh.run("cc", "-O1", "-shared", "-fPIC", layout, "-o", "gone.so", SOURCE)
    compile_text(sh, """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <fcntl.h>
        #include <stdio.h>
        #include <sys/mman.h>
        #include <sys/sendfile.h>
        #include <unistd.h>
        int main(int argc, char **argv)
        {
            char path[64] = "./gone.so";
            if (argv[1][0] == 'm') {
                int fd = memfd_create("gone", 0);
                sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30);
                sprintf(path, "/proc/self/fd/%d", fd);
            }
            void *library = dlopen(path, RTLD_NOW);
            unlink("gone.so");
            ((int (*)(int, char **))dlsym(library, "main"))(3, (char *[]){ "", "spin", "600000" });
        }
    """, "-ldl")
    # These are what opens /proc/PID/map_files.
    weaken = [] if os.geteuid() else ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
    sh.run(*weaken, "opcontrol", "--event=cpu-clock:1000000:0:0:1", "--", "./a", place)
    assert sh.report("-l")["symbols"][0]["symbol"] == "hot"


@pytest.mark.parametrize("copied, name", [("one", "one"), ("two", "(no symbols)")])
def test_text_replaced_by_anonymous_memory_keeps_only_true_names(sh, copied, name):
    compile_text(sh, """
        #include <string.h>
        #include <sys/mman.h>
        #define SIZE 65536
        #define SPIN(name, turns) __attribute__((aligned(SIZE), noipa)) void name(void) \\
            { for (volatile int i = 0; i < turns; i++); }
        SPIN(one, 400000000) SPIN(two, 400000001) SPIN(end, 0)
        int main(void)
        {
            static char saved[SIZE];
            memcpy(saved, COPIED, SIZE);
            mmap(one, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
            memcpy(one, saved, SIZE);
            mprotect(one, SIZE, PROT_READ | PROT_EXEC);
            __builtin___clear_cache((char *)one, (char *)one + SIZE);
            one();
        }
    """, "-fno-toplevel-reorder", f"-DCOPIED={copied}")
    assert hottest(sh, "./a") == name
