# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/layers, on a small tree in which each kind of fault is planted."""

import sys

import pytest

from harness import ROOT

LAYERS = (sys.executable, ROOT / "scripts" / "layers", ".")
TABLE = """\
| Folder | Job | Uses |
|---|---|---|
| `lib/low` | not `app` | |
| `lib/high`, `lib/side` | | `lib/low` |
| `app` | | `lib/high` |
| `checks/*` | | `app`, `lib/*` |
"""
SOUND = {
    "docs/architecture.md": TABLE,
    "lib/low/a.h": "#include <stdio.h>\n",
    "lib/low/a.c": '#include "a.h"\n',
    "lib/high/b.h": '#include "lib/low/a.h"\n',
    "lib/side/c.h": "",
    "app/main.c": '#include "lib/high/b.h"\n#include "lib/low/a.h"\n',
    "checks/one/check.c": '#include "lib/side/c.h"\n',
}


def plant(sh, files):
    for name, text in (SOUND | files).items():
        path = sh.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def test_a_sound_tree_passes_whatever_was_built_in_it(sh):
    plant(sh, {"out/config.mak": "", "out/made.c": "", "debian/tmp/installed.h": ""})
    assert sh.run(*LAYERS).stderr == ""


@pytest.mark.parametrize("include", [
    '#include "lib/side/c.h"', "#include <lib/side/c.h>", '# include "../side/c.h"'])
@pytest.mark.parametrize("folder", ["lib/low", "lib/high"])
def test_an_include_against_the_table(sh, folder, include):
    plant(sh, {f"{folder}/new.c": f"\n{include}\n"})
    assert sh.refused(*LAYERS) == (
        f"{folder}/new.c:2: includes lib/side/c.h, but {folder} may not use lib/side\n")


@pytest.mark.parametrize("folder", ["tool", "app/inner"])
def test_a_folder_without_a_row(sh, folder):
    plant(sh, {f"{folder}/new.c": ""})
    assert sh.refused(*LAYERS).startswith(f"{folder} is not in the table")


def test_a_cycle_among_modules_whose_headers_have_none(sh):
    plant(sh, {"app/x.h": "", "app/y.h": "", "app/z.h": '#include "app/x.h"\n',
               "app/x.c": '#include "app/y.h"\n', "app/y.c": '#include "app/z.h"\n'})
    assert sh.refused(*LAYERS) == "modules include each other: app/x -> app/y -> app/z -> app/x\n"


def test_a_cycle_in_the_table(sh):
    plant(sh, {"docs/architecture.md": TABLE.replace("not `app` |", "| `lib/side`")})
    assert sh.refused(*LAYERS) == "the table has a cycle: lib/low -> lib/side -> lib/low\n"


@pytest.mark.parametrize("name", ["more.c", "more.py", "more"])
def test_a_folder_of_more_than_25_sources(sh, name):
    plant(sh, {f"app/{number}.{suffix}": "" for number in range(24) for suffix in "ch"})
    sh.run(*LAYERS)
    plant(sh, {f"app/{name}": "#!/bin/sh\n"})
    assert sh.refused(*LAYERS).startswith("app holds 26 source files")


def test_a_missing_table(sh):
    plant(sh, {"docs/architecture.md": "# Architecture\n"})
    assert "no table of folders" in sh.refused(*LAYERS)
