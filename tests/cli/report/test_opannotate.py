# SPDX-License-Identifier: GPL-2.0-or-later
"""opannotate, on a program whose lines cause known numbers of page faults."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PRODUCT

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
needs_objdump = pytest.mark.skipif(not shutil.which("objdump"), reason="needs objdump")

MAIN = """\
#include <stdlib.h>
#include <sys/mman.h>
void light(volatile char *page);
static void heavy(volatile char *page)
{
\tpage[0] = 1; /* ONCE */
\tfor (int i = 1; i <= 3; i++)
\t\tpage[i * 65536] = 1; /* THRICE \x1b[2J */
}
int main(int argc, char **argv)
{
\tfor (int i = atoi(argv[1]); i > 0; i--) {
\t\tchar *page = mmap(0, 5 * 65536, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
\t\theavy(page);
\t\tlight(page + 4 * 65536);
\t\tmunmap(page, 5 * 65536);
\t}
}
"""
LIGHT = "void light(volatile char *page)\r\n{\r\n\t*page = 1; /* LIGHT */\r\n}"
ROUNDS = 200
FAULTS = "page-faults:1:0:0:1"


def build(sh, *flags):
    source = sh.directory / "src"
    source.mkdir(exist_ok=True)
    (source / "main.c").write_text(MAIN)
    (source / "light.c").write_bytes(LIGHT.encode())
    sh.run("cc", "-O0", "-Wl,--build-id", *flags, "-o", "hot", "src/main.c", "src/light.c")
    return source


def run_hot(sh, *settings, rounds=ROUNDS):
    sh.record(settings or [f"--event={FAULTS}"], "./hot", rounds)


@pytest.fixture
def source(sh):
    directory = build(sh, "-g")
    run_hot(sh)
    return directory


def samples(text, marker):
    """The samples of each event in the margin of the one line that has the marker."""
    line, = (line for line in text.splitlines() if marker in line)
    return [int(field) for field in line.split(":")[0].split()[::2]]


def listed_files(text):
    return re.findall(r'Total samples for file : ".*/(.*)"', text)


def listed_functions(text):
    return re.findall(r"^[0-9a-f]+ <(.*)>: /\* \1 total:", text, re.M)


def test_source_has_the_true_counts_in_oprofile_layout(sh, source):
    text = sh.run("opannotate", "--source", "hot").stdout
    assert text.startswith("/* \n * Command line: opannotate --source hot \n")
    assert "\n * Counted page-faults events" in text
    assert listed_files(text) == ["main.c", "light.c"]
    assert [samples(text, mark) for mark in ("ONCE", "THRICE", "LIGHT")] == [[200], [600], [200]]
    assert re.search(r"^   600 [ \d]\d\.\d{4} :\t\tpage\[i", text, re.M)
    assert f"\n{' ' * 15}:#include <stdlib.h>\n" in text
    assert re.search(r":\{ /\* heavy total:    800 \d\d\.\d{4} \*/$", text, re.M)
    assert "\x1b" not in text and "\\x1b[2J" in text and "\\x0d" not in text


def test_multiplexed_events_are_scaled_as_in_opreport(sh):
    build(sh, "-g")
    run_hot(sh, "--counters=1", "--event=page-faults:7:0:0:1,minor-faults:13:0:0:1", rounds=30000)
    text = sh.run("opannotate", "-s").stdout
    assert " * Multiplexed page-faults" in text
    assert samples(text, "THRICE") == pytest.approx([90000 / 13, 90000 / 7], rel=0.4)
    row, = (line for line in sh.run("opreport", "-l").stdout.splitlines() if "heavy" in line)
    assert re.search(r"heavy total:(.*)\*/", text)[1].split() == row.split()[:4]


@needs_objdump
@pytest.mark.parametrize("flags", [["-pie", "-fPIE"], ["-no-pie"]])
def test_assembly_needs_no_debug_information(sh, flags):
    build(sh, *flags)
    run_hot(sh)
    (sh.directory / "hot").chmod(0o700)
    text = sh.run("opannotate", "-a", "-t", "5", "hot").stdout
    assert listed_functions(text) == ["heavy", "light"]
    stores = re.findall(r"^ +(\d+) +[\d.]+ : +[0-9a-f]+:\t(?:movb|strb)", text, re.M)
    assert stores == ["200", "600", "200"]
    assert "no debug information" in sh.refused("opannotate", "-s", "-x", "hot")


@needs_objdump
def test_stripped_binary_with_a_debug_file(sh):
    build(sh, "-g", "-rdynamic")
    sh.run("objcopy", "--only-keep-debug", "hot", "hot.debug")
    sh.run("objcopy", "--strip-all", "--add-gnu-debuglink=hot.debug", "hot")
    run_hot(sh)
    text = sh.run("opannotate", "-sa", "-t", "50", "hot").stdout
    assert "THRICE" in text
    assert set(re.findall(r"<(\S+)\+0x[0-9a-f]+>", text)) == {"heavy"}


@needs_objdump
def test_source_and_assembly_together(sh, source):
    text = sh.run("opannotate", "-sa", "--objdump-params=-Cd", "hot").stdout
    after = text[text.index("THRICE"):]
    assert re.search(r"^ +(\d+) ", after, re.M)[1] == "600"
    assert f"/* {source}/main.c:5 */" in text


@needs_objdump
def test_samples_survive_parameters_that_hide_addresses(sh, source):
    result = sh.run("opannotate", "-a", "--objdump-params=--prefix-addresses", "-t", "50", "hot")
    assert samples(result.stdout, "none of the instructions") == [800]
    assert "match no instruction" in result.stderr
    assert "objdump failed" in sh.refused("opannotate", "-a", "--objdump-params=--bogus", "hot")


def test_objdump_is_missing_or_runs_without_root(nobody, sh, source):
    sh.env["PATH"] = f"{PRODUCT / 'bin'}:{nobody.directory}"
    assert "install binutils" in sh.refused("opannotate", "-a")
    mock = nobody.directory / "objdump"
    mock.write_text('#!/bin/sh\necho "user $(/usr/bin/id -u)." >&2\nexit 1\n')
    mock.chmod(0o755)
    assert f"user {os.geteuid() or 65534}." in sh.refused("opannotate", "-a", "hot")


@pytest.mark.parametrize("options, files", [
    (["--include-file=li*.c"], ["light.c"]),
    (["--exclude-file=*/src/light.c,none"], ["main.c"]),
    (["-t", "50"], ["main.c"]),
    (["-i", "light"], ["light.c"]),
    (["-e", "light", "-x", "-m", "all", "-D", "smart"], ["main.c"]),
])
def test_filters(sh, source, options, files):
    assert listed_files(sh.run("opannotate", "-s", *options, "hot").stdout) == files


def test_output_dir_keeps_line_numbers_and_can_be_reused(sh, source):
    for _ in range(2):
        assert sh.run("opannotate", "-s", "-o", "out/new", "hot").stdout == ""
    text = Path(f"{sh.directory}/out/new{source}/main.c").read_text()
    assert samples(text.splitlines()[7], "THRICE") == [600]
    assert listed_files(text) == ["main.c"]


def test_output_never_replaces_a_source_or_leaves_its_directory(sh, source):
    assert "not an earlier annotation" in sh.refused("opannotate", "-s", "-o", "/", "hot")
    assert (source / "main.c").read_text() == MAIN

    elsewhere = sh.directory / "elsewhere"
    elsewhere.mkdir()
    link = Path(f"{sh.directory}/out{source}")
    link.parent.mkdir(parents=True)
    link.symlink_to(elsewhere)
    assert "cannot create" in sh.refused("opannotate", "-s", "-o", "out", "hot")
    assert not list(elsewhere.iterdir())


def test_dots_in_debug_information_stay_inside_the_output(sh):
    source = build(sh, "-g", f"-fdebug-prefix-map={sh.directory}=/../..{sh.directory}")
    run_hot(sh)
    sh.run("opannotate", "-s", "-o", "a/b/out", "hot")
    written = {path for path in (sh.directory / "a").rglob("*.c")}
    assert written == {Path(f"{sh.directory}/a/b/out{path}") for path in source.iterdir()}


def test_moved_sources_and_binary(sh, source):
    source.rename(sh.directory / "moved")
    assert "--search-dirs" in sh.refused("opannotate", "-s", "-x", "image:*/hot")
    binary = Path(f"{sh.directory}/root{sh.directory}/hot")
    binary.parent.mkdir(parents=True)
    (sh.directory / "hot").rename(binary)
    for option in (["-p", binary.parent], ["-R", "root"]):
        result = sh.run("opannotate", "-s", "-b", source, "-d", "moved", *option, "-V", "all")
        assert re.search(r"^Read (.*/)?root/.*/hot,", result.stderr, re.M)
        assert samples(result.stdout, "THRICE") == [600]


@pytest.mark.parametrize("mode", ["-s", pytest.param("-sa", marks=needs_objdump)])
def test_an_edited_source_is_flagged(sh, source, mode):
    assert "newer" not in sh.run("opannotate", mode, "hot").stderr
    later = (sh.directory / "hot").stat().st_mtime + 1
    os.utime(source / "main.c", (later, later))
    (source / "light.c").write_text("\n")
    result = sh.run("opannotate", mode, "hot")
    assert "main.c is newer than its binary" in result.stderr
    assert "light.c is too short" in result.stderr
    assert "newer than its binary" in result.stdout


@pytest.mark.parametrize("mode", ["-s", pytest.param("-a", marks=needs_objdump)])
def test_a_rebuilt_binary_is_skipped(sh, source, mode):
    build(sh, "-g", "-O1")
    assert "not the build that was recorded" in sh.refused("opannotate", mode, "-x", "hot")


def test_a_binary_without_lines_among_others_is_a_warning(sh):
    build(sh)
    (sh.directory / "hot").rename(sh.directory / "bare")
    build(sh, "-g")
    sh.run("opcontrol", f"--event={FAULTS}", "--", "sh", "-c", "./bare 50; ./hot 100")
    result = sh.run("opannotate", "-s")
    assert samples(result.stdout, "THRICE") == [300]
    assert re.search(r"^warning: .*/bare: no debug information", result.stderr, re.M)


@pytest.mark.parametrize("options, complaint", [
    ([], "--source, --assembly or both"),
    (["-a", "-o", "out"], "--output-dir"),
    (["-s", "-o", ""], "empty"),
    (["-s", "-b", "/x"], "--search-dirs"),
    (["-a", "--objdump-params='"], "quotes"),
    (["-s", "-t", "x"], "threshold"),
    (["-s", "-t", "99", "hot"], "threshold"),
    (["-s", "{", "}", "{", "}"], "only opreport compares"),
    (["-s", "-l"], "opannotate --help"),
])
def test_refusals(sh, source, options, complaint):
    assert complaint in sh.refused("opannotate", *options)
