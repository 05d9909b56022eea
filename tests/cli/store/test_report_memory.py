# SPDX-License-Identifier: GPL-2.0-or-later
"""A report's memory follows the distinct locations in a session, and not its samples."""

from harness import BUILD

FEW, MANY = 100_000, 600_000  # either fills a chunk


def test_more_samples_take_no_more_memory(sh):
    for samples in FEW, MANY:
        sh.run(BUILD / "bin" / "synthesize", samples, samples, 100, 10, 2, 0)
    assert sum(e["samples"] for e in sh.report(f"--session-dir={MANY}")["events"]) == MANY

    for option in "-l", "-c", "--summary":
        few, many = (sh.peak_kilobytes("opreport", f"--session-dir={samples}", option)
                     for samples in (FEW, MANY))
        assert 1024 * (many - few) / (MANY - FEW) < 4, f"bytes a sample with {option}"
