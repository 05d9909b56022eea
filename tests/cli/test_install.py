# SPDX-License-Identifier: GPL-2.0-or-later
"""Configuring, installing and uninstalling."""

import os

import pytest

from harness import BUILD, ROOT


@pytest.fixture
def make(sh):
    for inherited in ("MAKEFLAGS", "MFLAGS", "PREFIX", "DESTDIR"):
        sh.env.pop(inherited, None)
    # Other flags than the build's must not replace the programs that are under test.
    keep = [f"--assume-old={path}" for path in (BUILD / "bin").iterdir()]
    return lambda *argv, **options: sh.run(
        "make", "-C", ROOT, f"BUILD={BUILD}", *keep, *argv, **options)


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_install_stages_only_the_product(make, tmp_path):
    stage = tmp_path / "a stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/op")

    files = files_under(stage)
    pages = {name for name in files if name.startswith("opt/op/share/man/man")}
    assert files - pages == {f"opt/op/bin/op{name}" for name in ("annotate", "control", "report")}
    assert pages >= {"opt/op/share/man/man1/opcontrol.1", "opt/op/share/man/man1/opreport.1"}


@pytest.mark.parametrize("name", ["opcontrol", "opreport"])
def test_installed_program_runs(sh, make, tmp_path, name):
    make("install", f"PREFIX={tmp_path}")
    result = sh.run(tmp_path / "bin" / name, "--help")
    assert "--session-dir" in result.stdout + result.stderr


def test_uninstall_removes_only_what_was_installed(make, tmp_path):
    make("install", f"PREFIX={tmp_path}")
    (tmp_path / "bin" / "other").touch()
    make("uninstall", f"PREFIX={tmp_path}")
    assert files_under(tmp_path) == {"bin/other"}


def test_configure_names_every_missing_package_at_once(sh, make, tmp_path):
    sh.env.update(PKG_CONFIG_LIBDIR=os.devnull, PKG_CONFIG_PATH="")
    errors = make(f"BUILD={tmp_path / 'build'}", status=2).stderr

    [line] = [line for line in errors.splitlines() if "error:" in line]
    assert set(line.split()) >= {
        "libglib2.0-dev", "libpopt-dev", "libjansson-dev", "libzstd-dev", "zlib1g-dev"}
    assert "libpfm4-dev" not in line
    assert not list(tmp_path.rglob("*.o"))
