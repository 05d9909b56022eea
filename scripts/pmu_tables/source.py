# SPDX-License-Identifier: GPL-2.0-or-later
"""Finds tools/perf/pmu-events, and reads its files."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opmux"
TABLES = "tools/perf/pmu-events"
REMEDY = "name a kernel tree or its tar archive instead"

Entry = dict[str, str]


class Failure(Exception):
    pass


def run(*command: str | Path, directory: Path | None = None) -> str:
    try:
        return subprocess.run(command, cwd=directory, check=True, capture_output=True,
                              text=True).stdout
    except FileNotFoundError:
        raise Failure(f"{command[0]} is missing; {REMEDY}") from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().partition("\n")[0]
        raise Failure(f"{command[0]} failed ({cause}); {REMEDY}") from None


def unpack(archive: Path, directory: Path) -> Path:
    run("tar", "-xf", archive, "-C", directory, "--no-same-owner", "--strip-components=1",
        "--wildcards", f"*/{TABLES}")
    return directory / TABLES


def newest_package() -> str:
    versions = re.findall(r"^linux-source-(\d+)\.(\d+)$",
                          run("apt-cache", "pkgnames", "linux-source-"), re.MULTILINE)
    if not versions:
        raise Failure(f"apt knows no linux-source package; run apt-get update, or {REMEDY}")
    return "linux-source-{}.{}".format(*max(versions, key=lambda parts: [*map(int, parts)]))


def fetch(kept: Path) -> None:
    package = newest_package()
    print(f"Fetching {package} for the CPU vendors' tables", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=CACHE) as name:
        work = Path(name)
        run("apt-get", "-qq", "download", package, directory=work)
        run("dpkg-deb", "-x", next(work.glob("*.deb")), work)
        unpack(next(work.glob("usr/src/linux-source-*.tar.*")), work).rename(kept)


@contextmanager
def tables(source: Path | None) -> Iterator[Path]:
    """The folder pmu-events of `source`, or of Debian's kernel."""
    if source is None:
        if not (CACHE / "pmu-events").exists():
            fetch(CACHE / "pmu-events")
        yield CACHE / "pmu-events"
    elif source.is_file():
        with TemporaryDirectory() as work:
            yield unpack(source, Path(work))
    elif (source / TABLES / "arch").is_dir():
        yield source / TABLES
    else:
        raise Failure(f"{source} has no {TABLES}; name the top of a kernel tree")


def read_entries(directory: Path) -> list[Entry]:
    entries: list[Entry] = []
    for path in sorted(directory.glob("*.json")):
        try:
            content = json.loads(path.read_text("utf-8"))
        except ValueError as error:
            raise Failure(f"{path} is no JSON ({error}); restore it") from None
        entries += content if isinstance(content, list) else []
    return entries


def read_model(architecture: Path, model: str) -> list[Entry]:
    """An Arm model takes most of its entries from the architecture's, and overrides some fields."""
    standard = {(entry.get("EventName") or entry["MetricName"]).lower(): entry
                for entry in read_entries(architecture)}
    return [{**standard.get(entry.get("ArchStdEvent", "").lower(), {}), **entry}
            for entry in read_entries(architecture / model)]


def read_map(architecture: Path) -> list[tuple[str, str]]:
    """Patterns of CPU ids with their models. The first that matches holds."""
    rows = (line.split(",") for line in (architecture / "mapfile.csv").read_text().splitlines())
    return [(row[0], row[2]) for row in rows if row[-1] == "core" and not row[0].startswith("#")]
