# SPDX-License-Identifier: GPL-2.0-or-later
"""Inlined functions, and names that debug files give after recording."""

import re
import shutil
import socket
import subprocess
import time
import urllib.request
from collections import Counter
from contextlib import contextmanager

import pytest

from reports import records, text


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {tools}")


pytestmark = needs("cc")

HEADER = """static volatile char pages[600][1 << 16] __attribute__((aligned(4096)));
static inline __attribute__((always_inline)) void poke(int page) {
    pages[page][0] = 1;
}
static inline __attribute__((always_inline)) void sweep(int from, int to) {
    for (int page = from; page < to; page++)
        poke(page);
}
"""
SOURCE = """#include "pages.h"
static __attribute__((noinline)) void work(void) {
    sweep(0, 300);
    for (int page = 300; page < 500; page++)
        poke(page);
    for (int page = 500; page < 600; page++)
        pages[page][0] = 1;
}
static inline __attribute__((always_inline)) void start(void) {
    work();
}
int main(void) {
    start();
    return pages[0][0] - 1;
}
"""
STACKS = {"main;start_[i];work;sweep_[i];poke_[i]": 300, "main;start_[i];work;poke_[i]": 200,
          "main;start_[i];work": 100}
PLAIN_STACKS = {"main;work": 600}


def build(sh, *flags, compiler="cc", output="app", prefix=""):
    (sh.directory / "pages.h").write_text(HEADER)
    (sh.directory / "app.c").write_text(prefix + SOURCE)
    # With a call in it, work() has a frame, whichever way stacks are taken.
    sh.run(compiler, "-g", "-O1", "-fno-omit-frame-pointer", "-fstack-protector-all",
           "-Wl,--build-id", "-o", output, "app.c", *flags)


def record(sh):
    sh.run("opcontrol", "--callgraph=16", "--event=page-faults:1:0:0:1", "--", "./app")


def stacks(sh, *argv):
    """From main() on, those that go through work(), to the nearest hundred events."""
    found = re.findall(r"\b(main;.*work.*) (\d+)$", text(sh, "--format=folded", *argv), re.M)
    return {stack: round(int(events), -2) for stack, events in found if int(events) > 50}


def own_samples(sh, *argv):
    rows = sh.report("-l", *argv)["symbols"]
    return {row["symbol"]: round(row["events"][0]["samples"], -2) for row in rows
            if row["image"].endswith("/app") and row["events"][0]["samples"] > 50}


def split(sh, debug_file="elsewhere/symbols"):
    (sh.directory / debug_file).parent.mkdir(parents=True, exist_ok=True)
    sh.run("objcopy", "--only-keep-debug", "app", debug_file)
    sh.run("strip", "app")


@pytest.mark.parametrize("compiler, flags", [
    ("cc", ["-gdwarf-4"]), ("cc", ["-gdwarf-5", "-no-pie", "-gz"]), ("cc", ["-flto"]),
    ("cc", ["-Wl,--build-id=none"]), pytest.param("clang", [], marks=needs("clang"))])
def test_inlined_functions_are_frames_and_on_request_rows(sh, compiler, flags):
    build(sh, *flags, compiler=compiler)
    record(sh)
    assert stacks(sh) == STACKS
    assert stacks(sh, "--no-inline") == PLAIN_STACKS
    assert own_samples(sh) == {"work": 600}
    assert own_samples(sh, "--inline") == {"poke [inlined]": 500, "work": 100}
    assert own_samples(sh, "--inline", "-i", "poke") == {"poke [inlined]": 500}


def test_inlined_functions_have_callers_and_places(sh):
    build(sh)
    record(sh)
    poke = next(row for row in sh.report("-cg")["symbols"] if row["symbol"] == "poke [inlined]")
    assert {call["symbol"]: call["events"][0]["samples"] for call in poke["callers"]} == {
        "sweep [inlined]": 300, "work": 200}
    assert (poke["file"], poke["line"]) == (f"{sh.directory}/pages.h", 2)
    for argv in [["--inline"], ["--inline", "-d"], ["--inline", "-lw"],
                 ["--inline", "-l", "--no-inline"]]:
        assert "--inline" in sh.refused("opreport", *argv)


@needs("c++", "addr2line")
def test_inlined_functions_agree_with_addr2line(sh):
    (sh.directory / "app.cc").write_text("""#include <algorithm>
#include <map>
#include <vector>
int main() {
    std::map<int, std::vector<int>> lists;
    for (unsigned i = 0; i < 3000000; i++)
        lists[i * 2654435761u % 1000].push_back(i * 40503u % 65536);
    for (auto &list : lists)
        std::sort(list.second.begin(), list.second.end());
}
""")
    sh.run("c++", "-g", "-O2", "-o", "app", "app.cc")
    sh.run("opcontrol", "--event=cpu-clock:200000:0:0:1", "--", "./app")
    rows = [row for row in sh.report("-d", "app")["symbols"] if row["image"].endswith("/app")]
    samples = {at["address"]: at["events"][0]["samples"] for row in rows for at in row["details"]}
    expected = Counter()
    for answer in re.split(r"^(?=0x)", sh.run("addr2line", "-aife", "app", *samples).stdout,
                           flags=re.M)[1:]:
        address, innermost, _, *outer = answer.splitlines()
        # Of a function without a linkage name, addr2line may give the symbol around it.
        if outer and innermost.startswith("_Z") and innermost != outer[-2]:
            expected[f"{innermost} [inlined]"] += next(
                count for at, count in samples.items() if int(at, 16) == int(address, 16))
    found = Counter()
    for row in sh.report("-l", "--inline", "-D", "none", "app")["symbols"]:
        if re.fullmatch(r"_Z.* \[inlined\]", row["symbol"]) and row["image"].endswith("/app"):
            found[row["symbol"]] += row["events"][0]["samples"]
    assert expected and found == expected


def test_discarded_code_lends_no_inlined_functions(sh):
    # From address 0, where the linker leaves its entries, this reaches over all the live code.
    build(sh, "-fPIE", "-pie", "-ffunction-sections", "-Wl,--gc-sections", "-fno-toplevel-reorder",
          prefix='static inline void filler(void) { __asm__(".skip 1 << 18"); }\n'
                 "void unused(void) { filler(); }\n")
    record(sh)
    assert stacks(sh) == STACKS


@needs("go")
def test_pprof_lists_lines_and_knows_what_is_inlined(sh):
    build(sh)
    record(sh)
    sh.run("opreport", "--format=pprof", "-o", "out.pb.gz")
    (sh.directory / "app").unlink()
    listing = sh.run("go", "tool", "pprof", "-list", "^(work|poke)$", "out.pb.gz").stdout
    lines = re.findall(r"^ +(\d+|\.) +(\d\d+) +(\d+): +(\w+)", listing, re.M)
    assert {(own != ".", round(int(events), -2), int(line), word)
            for own, events, line, word in lines} == {
        (True, 500, 3, "pages"), (False, 300, 3, "sweep"), (False, 200, 5, "poke"),
        (True, 100, 7, "pages")}
    assert re.search(r"^ +[45]\d\d .* poke \(inline\)$",
                     sh.run("go", "tool", "pprof", "-top", "out.pb.gz").stdout, re.M)


@needs("dwz")
@pytest.mark.parametrize("version, options", [(4, []), (5, []), (5, ["--dwarf-5"])])
def test_what_dwz_moved_is_read_from_the_right_file_only(sh, version, options):
    def build_pair(shared, *flags):
        build(sh, f"-gdwarf-{version}", *flags)
        build(sh, f"-gdwarf-{version}", *flags, "-O2", output="other")
        sh.run("dwz", *options, "-m", shared, "app", "other")

    build_pair("wrong.debug", "-Dpoke=peek")
    build_pair("shared.debug")
    record(sh)
    assert stacks(sh) == STACKS
    assert re.search(r"^ *[45]\d\d .*pages\[page\]", sh.run("opannotate", "--source").stdout, re.M)

    (sh.directory / "elsewhere").mkdir()
    (sh.directory / "shared.debug").rename(sh.directory / "elsewhere" / "shared.debug")
    (sh.directory / "wrong.debug").rename(sh.directory / "shared.debug")
    assert stacks(sh) == PLAIN_STACKS
    assert "needs shared.debug" in sh.run("opreport", "-c").stderr
    assert stacks(sh, "-p", "elsewhere") == STACKS


@pytest.mark.parametrize("keeps_binary", [True, False])
@pytest.mark.parametrize("flags", [
    [], ["-no-pie"], ["-rdynamic"], ["-Wl,-z,noseparate-code"],
    ["-no-pie", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-static"],
    pytest.param(["-fuse-ld=lld", "-fno-asynchronous-unwind-tables"], marks=needs("ld.lld")),
    pytest.param(["-fuse-ld=mold", "-fno-asynchronous-unwind-tables"], marks=needs("ld.mold"))])
def test_a_debug_file_names_what_was_recorded_without_names(sh, flags, keeps_binary):
    build(sh, *flags)
    start = re.search(r"^(\w+) t work$", sh.run("nm", "app").stdout, re.M)[1]
    split(sh)
    record(sh)
    if not keeps_binary:
        (sh.directory / "app").unlink()
    assert "work" not in own_samples(sh)
    assert own_samples(sh, "-p", "elsewhere") == {"work": 600}
    assert stacks(sh, "-p", "elsewhere") == STACKS
    result = sh.run("opreport", "-lgw", "-p", "elsewhere", "-i", "work")
    assert re.search(rf"^{int(start, 16):08x} \d+ .* app.c:2 .*work$", result.stdout, re.M)
    assert "no symbols" not in result.stderr


@pytest.mark.parametrize("linker", [
    pytest.param(name, marks=needs(f"ld.{name}")) for name in ["bfd", "gold", "lld", "mold"]])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_a_debug_file_is_enough_where_no_function_was_recorded(sh, linker, kind):
    build(sh, f"-fuse-ld={linker}", "-fPIE", kind)
    split(sh)
    sh.run("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", "app")
    sh.run("opcontrol", "--event=page-faults:1:0:0:1", "--", "./app")
    (sh.directory / "app").unlink()
    assert own_samples(sh) in ({"(unknown)": 600}, {"(no symbols)": 600})
    assert own_samples(sh, "--inline", "-p", "elsewhere") == {"poke [inlined]": 500, "work": 100}


def test_an_unusual_layout_is_not_guessed_at(sh):
    build(sh, "-no-pie", "-Wl,--section-start=.text=0x10000000")
    split(sh)
    record(sh)
    assert own_samples(sh, "-p", "elsewhere") == {"work": 600}
    (sh.directory / "app").unlink()
    result = sh.run("opreport", "-l", "-p", "elsewhere")
    assert "does not tell where its code lay" in result.stderr
    assert not re.search(r" work$", result.stdout, re.M)


def test_assembly_needs_more_than_the_debug_file(sh):
    build(sh)
    split(sh)
    record(sh)
    (sh.directory / "app").unlink()
    assert "poke(page)" in sh.run("opannotate", "-s", "-p", "elsewhere", "-i", "work").stdout
    assert "only its debug file" in sh.refused("opannotate", "-a", "-p", "elsewhere", "-i", "work")


def test_the_usual_directory_is_searched_by_build_id(sh):
    build(sh, "-Wl,--build-id=0x0123456789abcdef")
    split(sh, "root/usr/lib/debug/.build-id/01/23456789abcdef.debug")
    record(sh)
    assert own_samples(sh, "-R", "root") == {"work": 600}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_the_debug_file_of_another_build_names_nothing(sh, build_id):
    build(sh, f"-Wl,--build-id={build_id}", "-Dwork=wrong", "-O0")
    split(sh, "elsewhere/app")
    build(sh, f"-Wl,--build-id={build_id}")
    sh.run("objcopy", "--strip-all", "--add-gnu-debuglink=elsewhere/app", "app")
    record(sh)
    assert records(sh, "-c", "-p", "elsewhere") == records(sh, "-c")


def test_damaged_debug_data_costs_only_its_own_frames(sh):
    build(sh)
    (sh.directory / "junk").write_bytes(bytes(range(255, -1, -1)) * 4)
    sh.run("objcopy", "--update-section", ".debug_abbrev=junk", "app")
    record(sh)
    assert stacks(sh) == PLAIN_STACKS


# debuginfod has no option to listen on loopback alone.
LOOPBACK_ONLY = """#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int fd, const struct sockaddr *wanted, socklen_t size) {
    struct sockaddr_in *four = (void *)wanted;
    struct sockaddr_in6 *six = (void *)wanted;
    if (wanted->sa_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &four->sin_addr);
    if (wanted->sa_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &six->sin6_addr);
    return syscall(SYS_bind, fd, wanted, size);
}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def serves(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def debuginfod(sh, directory, build_id):
    (sh.directory / "loopback.c").write_text(LOOPBACK_ONLY)
    sh.run("cc", "-shared", "-fPIC", "-o", "loopback.so", "loopback.c")
    env = dict(sh.env, LD_PRELOAD=str(sh.directory / "loopback.so"))
    port = free_port()
    with subprocess.Popen(["debuginfod", "-F", "-d", ":memory:", "-p", str(port), directory],
                          cwd=sh.directory, env=env, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 60
            while not serves(f"{url}/buildid/{build_id}/debuginfo"):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield url
        finally:
            server.kill()


def use_server(sh, url):
    sh.env.update(DEBUGINFOD_URLS=url, DEBUGINFOD_CACHE_PATH=str(sh.directory / "cache"),
                  no_proxy="127.0.0.1")


@needs("debuginfod")
def test_debuginfod_gives_names_and_inlined_functions(sh):
    build(sh, "-Wl,--build-id=0x0123456789abcdef")
    split(sh)
    record(sh)
    with debuginfod(sh, "elsewhere", "0123456789abcdef") as url:
        assert "work" not in own_samples(sh)
        use_server(sh, url)
        assert stacks(sh) == STACKS
        (sh.directory / "app").unlink()
        assert own_samples(sh) == {"work": 600}
        assert stacks(sh) == STACKS


@needs("debuginfod")
def test_only_a_report_on_functions_asks_a_server_and_one_that_fails_is_named(sh):
    build(sh)
    split(sh)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        use_server(sh, f"http://127.0.0.1:{server.getsockname()[1]}")
        assert "correct or unset DEBUGINFOD_URLS" not in sh.run(
            "opcontrol", "--event=page-faults:1:0:0:1", "--", "./app").stderr
        assert "DEBUGINFOD_URLS" not in sh.run("opreport").stderr
        assert "correct or unset DEBUGINFOD_URLS" in sh.run("opreport", "-l").stderr
