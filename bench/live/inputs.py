# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes what the programs work on. It is generated, so that it is alike on every machine."""

import os
import shutil
import subprocess
from pathlib import Path
from random import Random

from harness import BUILD, program

# Whatever would make one run differ from the next is fixed.
ENVIRONMENT = {
    "PATH": os.environ["PATH"], "LC_ALL": "C", "TZ": "UTC", "HOME": "/nonexistent",
    "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "PERL_HASH_SEED": "0",
    "GIT_CONFIG_NOSYSTEM": "1", "OPROFILE_NO_DRIVER": "1",
}
HEADERS = "".join(f"#include <{name}.h>\n" for name in "stdio stdlib string math unistd".split())


def c_source(dice: Random, functions: int) -> str:
    return HEADERS + "".join(
        f"long f{number}(long *v, long n)\n{{\n\tlong sum = {dice.getrandbits(30)};\n"
        f"\tfor (long i = 0; i < n; i++)\n\t\tsum += v[i] % {dice.randrange(3, 999)} ? v[i] : "
        f"printf(\"{dice.getrandbits(64):x} %ld\", sum);\n\treturn sum;\n}}\n"
        for number in range(functions))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_tree(dice: Random, tree: Path) -> None:
    """Folders differ in how large their files are, so that a walk has phases."""
    for folder in range(120):
        usual = dice.choice((2, 5, 20, 100))
        for number in range(dice.randrange(10, 120)):
            write(tree / f"d{folder}" / f"f{number}.c",
                  c_source(dice, 1 + int(dice.expovariate(1 / usual))))


def make_history(dice: Random, repository: Path) -> None:
    def data(text: str) -> str:
        return f"data {len(text)}\n{text}\n"

    def git(*arguments: str, text: str = "") -> None:
        subprocess.run(["git", "-C", repository, *arguments], input=text, text=True, check=True,
                       env=ENVIRONMENT)

    commits = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.org> {number} +0000\n{data('Change')}"
        + "".join(f"M 644 inline d{dice.randrange(30)}/f{dice.randrange(40)}.c\n"
                  + data(c_source(dice, dice.randrange(1, 30))) for _ in range(3))
        for number in range(700))
    repository.mkdir()
    git("init", "-q", "-b", "main")
    git("-c", "fastimport.unpackLimit=1000000", "fast-import", "--quiet", text=commits)
    git("reset", "-q", "--hard")


def make_project(dice: Random, project: Path) -> None:
    for number in range(40):
        write(project / f"f{number}.c", c_source(dice, dice.randrange(1, 8)))
    write(project / "Makefile", "all: $(patsubst %.c,../out/%.o,$(wildcard *.c))\n"
          "../out/%.o: %.c\n\tgcc -O1 -c $< -o $@\n")


def make_inputs(directory: Path) -> None:
    """Our workloads are copied too, so that kept sessions outlive a rebuild."""
    if directory.exists():
        return
    draft = directory.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(Path(__file__).parent / "jobs", draft)
    shutil.copy(BUILD / "bin" / "pitfalls", draft)
    shutil.copy(program("heat"), draft)
    dice = Random(1)
    make_tree(dice, draft / "tree")
    make_history(dice, draft / "history")
    make_project(dice, draft / "project")
    write(draft / "large.c", c_source(dice, 350))
    write(draft / "lines", "".join(f"{dice.getrandbits(160):x}\n" for _ in range(700_000)))
    draft.rename(directory)
