# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport --details and --debug-info, against the source and nm."""

import re
import shutil

import pytest

from harness import ROOT
from reports import records, text

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a compiler")

SOURCE = (ROOT / "tests" / "programs" / "call_tree.c").read_text()
STORE = SOURCE.splitlines().index("\t*next_page = 1;") + 1


def build(sh, *flags, prefix=""):
    (sh.directory / "tree.c").write_text(prefix + SOURCE)
    sh.run("cc", "-g", "-D_GNU_SOURCE", "-o", "tree", "tree.c", *flags)


def run_tree(sh):
    sh.record(["--callgraph=4", "--event=page-faults:1:0:0:1"], "./tree")


def touch(sh, *argv):
    return next(row for row in sh.report(*argv)["symbols"] if row["symbol"] == "touch")


def store_line(sh, *argv):
    details = touch(sh, "-dg", *argv)["details"]
    return max(details, key=lambda row: row["events"][0]["samples"])["line"]


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-Wl,--build-id=none"], ["-gz"]])
def test_addresses_and_lines(sh, flags):
    build(sh, *flags)
    run_tree(sh)
    start = re.search(r"^(\w+) t touch$", sh.run("nm", "tree").stdout, re.MULTILINE)[1]
    assert int(touch(sh, "-d")["address"], 16) == int(start, 16)
    assert store_line(sh) == STORE
    assert re.search(rf"^{start} 1000 +\S+  tree.c:\d+ .* touch\n"
                     rf"  [0-9a-f]+ 1000     100.000  tree.c:{STORE}$",
                     text(sh, "-dg"), re.MULTILINE)
    assert re.search(r"^1000 +\S+  tree.c:\d+ .* touch$", text(sh, "-lg"), re.MULTILINE)
    assert re.search(r"^  600 +60.0000  /\S+/tree.c:\d+ +/\S+/tree +left$", text(sh, "-cgf"),
                     re.MULTILINE)
    assert [row["location"].rsplit("/")[-1] for row in records(sh, "-dg")
            if (row["symbol"], row["relation"]) == ("touch", "address")] == [f"tree.c:{STORE}"]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_build_gives_no_lines_until_the_right_one_is_found(sh, build_id):
    flag = f"-Wl,--build-id={build_id}"
    build(sh, flag)
    run_tree(sh)
    kept = sh.directory / "root" / sh.directory.relative_to("/")
    kept.mkdir(parents=True)
    shutil.move(sh.directory / "tree", kept)
    assert "--image-path" in sh.run("opreport", "-lg").stderr

    build(sh, flag, prefix="int added(int x) { return x * x; }\n")
    result = sh.run("opreport", "-lg")
    assert "not the build" in result.stderr and "tree.c" not in result.stdout
    assert store_line(sh) is None
    assert store_line(sh, "-p", "root") == store_line(sh, "-R", "root") == STORE


def test_a_separate_debug_file_is_followed(sh):
    build(sh)
    sh.run("objcopy", "--only-keep-debug", "tree", "tree.debug")
    sh.run("objcopy", "--strip-all", "--add-gnu-debuglink=tree.debug", "tree")
    run_tree(sh)
    assert store_line(sh) == STORE
    (sh.directory / "tree.debug").unlink()
    assert "no line table" in sh.run("opreport", "-lg").stderr


def test_a_stripped_program_has_its_linked_addresses(sh):
    build(sh, "-no-pie")
    run_tree(sh)
    address = touch(sh, "-d")["details"][0]["address"]
    sh.run("strip", "tree")
    run_tree(sh)
    assert address in [row["address"] for row in records(sh, "-d")]


def busiest_line(sh, *flags):
    """The file and line of the store that makes 100 page faults in main.c's program."""
    sh.run("cc", "-O1", "-o", "program", "main.c", *flags)
    sh.run("opcontrol", "--event=page-faults:1:0:0:1", "--", "./program")
    details = touch(sh, "-dg")["details"]
    row = max(details, key=lambda row: row["events"][0]["samples"])
    return row["file"], row["line"]


TOUCH = """static volatile char pages[100][1 << 16];
__attribute__((noinline)) void touch(void) {
    for (int i = 0; i < 100; i++)
        pages[i][0] = 1;
}
"""
MAIN = "int main(void) { touch(); }\n"


@pytest.mark.parametrize("version", [2, 4, 5])
def test_a_function_in_a_header_has_the_header_as_its_file(sh, version):
    (sh.directory / "include").mkdir()
    (sh.directory / "include" / "touch.h").write_text(TOUCH)
    (sh.directory / "main.c").write_text('#include "include/touch.h"\n' + MAIN)
    assert busiest_line(sh, f"-gdwarf-{version}") == (f"{sh.directory}/include/touch.h", 4)


def test_discarded_code_lends_no_lines(sh):
    # From address 0, where the linker leaves its lines, this reaches over all the live code.
    unused = 'void unused(void) { __asm__(".skip 1 << 18"); }\n'
    (sh.directory / "main.c").write_text(unused + TOUCH + MAIN)
    assert busiest_line(sh, "-g", "-fPIE", "-pie", "-ffunction-sections",
                        "-Wl,--gc-sections") == (f"{sh.directory}/main.c", 5)
