# SPDX-License-Identifier: GPL-2.0-or-later
"""Configuring, installing and uninstalling."""

import os
import re
import struct

import pytest

from harness import BUILD, ROOT

pytestmark = pytest.mark.unsanitized("it installs the ordinary build")


@pytest.fixture
def make(sh, tmp_path_factory):
    tables = tmp_path_factory.mktemp("tables") / "any name"
    tables.write_text("not tables\n")
    for inherited in ("MAKEFLAGS", "MFLAGS", "PREFIX", "DESTDIR"):
        sh.env.pop(inherited, None)
    # Other flags than the build's must not replace the programs that are under test.
    keep = [f"--assume-old={path}"
            for path in [*BUILD.glob("bin/*"), *BUILD.glob("libexec/*/*"),
                         *BUILD.glob("lib/libopmark.*")]]
    return lambda *argv, **options: sh.run(
        "make", "-C", ROOT, f"BUILD={BUILD}", f"PMU_TABLES={tables}", *keep, *argv, **options)


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_install_stages_only_the_product(make, tmp_path):
    stage = tmp_path / "a stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/op")

    files = files_under(stage)
    pages = {name for name in files if name.startswith("opt/op/share/man/man")}
    commands = {path.name.removesuffix("_main.c") for path in ROOT.glob("op*/**/*_main.c")}
    assert commands >= {"opcontrol", "opreport", "ophelp"}
    assert files - pages == {"opt/op/libexec/opmux/opcontrol", "opt/op/include/opmark.h",
                             "opt/op/share/opmux/pmu-tables"} | {
        f"opt/op/lib/{name}"
        for name in ("libopmark.a", "libopmark.so", "libopmark.so.1", "pkgconfig/opmark.pc",
                     "systemd/system/opmux.service")} | {
        f"opt/op/{place}/{name}" for name in commands
        for place in ("bin", "share/bash-completion/completions")}
    assert pages >= {f"opt/op/share/man/man1/{name}.1" for name in commands}


@pytest.mark.parametrize("places", [[], ["BINDIR=/opt/op/a/b", "LIBEXECDIR=/opt/lib"]])
def test_opcontrol_runs_through_a_shell_wherever_it_is_moved(sh, make, tmp_path, places):
    make("install", f"DESTDIR={tmp_path / 'stage'}", "PREFIX=/opt/op", *places)
    moved = (tmp_path / "stage").rename(tmp_path / "a move")
    script = moved / "opt/op" / ("a/b" if places else "bin") / "opcontrol"
    (tmp_path / "links").mkdir()
    (tmp_path / "links/opcontrol").symlink_to(script)
    for directory in (script.parent, tmp_path / "links"):
        sh.env["PATH"] = f"{directory}:/usr/bin:/bin"
        for call in (["opcontrol"], ["bash", "opcontrol"], ["sh", directory / "opcontrol"],
                     ["env", "-C", directory, "sh", "opcontrol"]):
            assert sh.run(*call, "--version").stdout.startswith("opcontrol: opmux ")
    assert "'a  b'" in sh.refused("bash", "opcontrol", "a  b")


@pytest.mark.parametrize("name", ["opcontrol", "opreport"])
def test_installed_program_runs(sh, make, tmp_path, name):
    make("install", f"PREFIX={tmp_path}")
    result = sh.run(tmp_path / "bin" / name, "--help")
    assert "--session-dir" in result.stdout + result.stderr


def test_install_goes_on_without_the_tables(make, tmp_path):
    result = make("install", f"PREFIX={tmp_path}", f"PMU_TABLES={tmp_path}/missing")
    assert "without the CPU vendors' tables" in result.stdout
    assert not (tmp_path / "share/opmux").exists()


MARKING_PROGRAM = """
#include <opmark.h>

int main(void)
{
    return opmark_begin("a") || opmark(2, 1234) || opmark_end("a") || !opmark(4, 0);
}
"""


def test_programs_build_against_the_installed_library(sh, make, tmp_path):
    make("install", f"PREFIX={tmp_path}", f"LIBDIR={tmp_path}/lib64")
    (tmp_path / "marks.c").write_text(MARKING_PROGRAM)
    window = tmp_path / "window"
    sh.env.update(PKG_CONFIG_PATH=f"{tmp_path}/lib64/pkgconfig", OPMARK_SOCKET="",
                  LD_LIBRARY_PATH=f"{tmp_path}/lib64", OPMARK_ADAPTER=f"bus:{window}")

    for compiler in (["gcc", "-std=c89"], ["g++", "-xc++", "-std=c++11", "-Wold-style-cast"]):
        for static in ([], ["--static"]):
            flags = sh.run("pkg-config", *static, "--cflags", "--libs", "opmark").stdout.split()
            sh.run(*compiler, "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror", *static,
                   "marks.c", *flags, "-o", "marks")
            assert ("[libopmark.so.1]" in sh.run("readelf", "-d", "marks").stdout) != bool(static)
            window.write_bytes(bytes(256))
            sh.run("./marks")
            assert struct.unpack_from("4Q", window.read_bytes()) == (0, 0, 1234, 0)


def test_shared_library_needs_only_libc_and_shows_only_its_interface(sh):
    library = BUILD / "lib" / "libopmark.so"
    dynamic = sh.run("readelf", "-d", library).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(.*?)[.-]", dynamic))
    assert needed - {"ld", "libpthread"} == {"libc"}
    assert "NODELETE" in dynamic
    symbols = sh.run("nm", "-D", "--defined-only", library).stdout.split()[2::3]
    assert set(symbols) == {
        "opmark_gate", "opmark_send_event", "opmark_send_begin", "opmark_send_end"}


def test_uninstall_removes_only_what_was_installed(make, tmp_path):
    make("install", f"PREFIX={tmp_path}")
    (tmp_path / "bin" / "other").touch()
    make("uninstall", f"PREFIX={tmp_path}")
    assert files_under(tmp_path) == {"bin/other"}


def test_unit_runs_the_installed_program(make, tmp_path):
    make("install", f"DESTDIR={tmp_path}", "BINDIR=/opt/op/bin", "UNITDIR=/units")
    unit = (tmp_path / "units/opmux.service").read_text()
    assert re.findall(r"(/[\w/]+/opcontrol) (--\w+)", unit) == [
        ("/opt/op/bin/opcontrol", "--start"), ("/opt/op/bin/opcontrol", "--shutdown")]


def test_each_installed_file_is_in_one_debian_package(make, tmp_path):
    make("install", "install-dkms", f"DESTDIR={tmp_path}", "PREFIX=/usr",
         "LIBDIR=/usr/lib/triplet", "UNITDIR=/lib/systemd/system")
    packaged = []
    for listing in ROOT.glob("debian/*.install"):
        for pattern in listing.read_text().split():
            matches = list(tmp_path.glob(pattern))
            assert matches, f"{listing.name}: {pattern}"
            packaged += [str(path.relative_to(tmp_path)) for match in matches
                         for path in (match, *match.rglob("*")) if path.is_file()]
    assert sorted(packaged) == sorted(files_under(tmp_path))


def test_debian_knows_the_version_the_libraries_and_the_symbols(sh):
    version = sh.run("opcontrol", "--version").stdout.split()[2]
    assert (ROOT / "debian/changelog").read_text().startswith(f"opmux ({version})")

    needed, declared = (set(re.findall(r"[\w.]+-dev\b", (ROOT / name).read_text()))
                        for name in ("configure.ac", "debian/control"))
    assert needed <= declared

    exported = sh.run("nm", "-D", "--defined-only", BUILD / "lib/libopmark.so").stdout.split()[2::3]
    listed = re.findall(r"(\w+)@Base", (ROOT / "debian/libopmark1.symbols").read_text())
    assert sorted(listed) == sorted(exported)


def test_configure_names_every_missing_package_at_once(sh, make, tmp_path):
    sh.env.update(PKG_CONFIG_LIBDIR=os.devnull, PKG_CONFIG_PATH="")
    errors = make(f"BUILD={tmp_path / 'build'}", status=2).stderr

    [line] = [line for line in errors.splitlines() if "error:" in line]
    assert set(line.split()) >= {
        "libglib2.0-dev", "libpopt-dev", "libjansson-dev", "libzstd-dev", "zlib1g-dev"}
    assert "libpfm4-dev" not in line
    assert not list(tmp_path.rglob("*.o"))
