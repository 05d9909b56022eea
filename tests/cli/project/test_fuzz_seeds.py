# SPDX-License-Identifier: GPL-2.0-or-later
"""Gives each fuzz target its seeds, which include every input that once broke it."""

import pytest

from harness import PRODUCT, ROOT

FUZZ = ROOT / "tests" / "fuzz"
TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in FUZZ.glob("fuzz_*.c"))


@pytest.mark.parametrize("target", TARGETS)
def test_seeds(sh, target):
    seeds = sorted((FUZZ / "seeds" / target).iterdir())
    result = sh.run(PRODUCT / "tests" / f"fuzz_{target}", *seeds, errors="replace")
    assert result.stderr.count("Running: ") == len(seeds) > 0
