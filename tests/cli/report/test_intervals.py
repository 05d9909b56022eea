# SPDX-License-Identifier: GPL-2.0-or-later
"""Every report can show an interval for every figure, and they all show the same one."""

import re

import pytest

from reports import on_terminal, records, text
from sessions import ONE_EVENT, make_session

COUNT = 10
ROTATED = [
    ("event", "misses", COUNT, 0),
    ("event", "hits", COUNT, 1),
    ("image", "/bin/app"),
    ("symbol", "main", 2500, 900),
    ("symbol", "parse", 370, 0),
    ("image", "/lib/libc.so.6"),
    ("symbol", "rare", 1, 300),
]
CELL = re.compile(r"(\d+) +(\d+)-(\d+)([? ]) +([\d.]+)  ")
REMEDY = "? marks a figure that is too uncertain; record for longer, or with a smaller count"


def bounds(figure):
    return [int(figure[key]) for key in ("low", "estimate", "high")]


@pytest.mark.parametrize("argv, name", [([], "image"), (["-l"], "symbol")])
def test_text_rounds_jsons_intervals_outwards(sh, argv, name):
    make_session(sh, ROTATED)
    lines = {line.split()[-1]: line for line in text(sh, "--intervals", "-fn", *argv).splitlines()}
    for row in sh.report(*argv)[name + "s"]:
        cells = CELL.findall(lines[row[name]])
        # Text has its columns in alphabetical order.
        for (samples, low, high, mark, _), figure in zip(cells, row["events"][::-1], strict=True):
            least, estimate, most = (events / COUNT for events in bounds(figure))
            slack = max((most - least) / 6, 1)
            assert least - slack <= int(low) <= least and most <= int(high) <= most + slack
            assert abs(int(samples) - estimate) <= slack / 2
            assert (mark == "?") == (0 < estimate < 2 * (most - least))


def test_digits_follow_the_interval(sh):
    make_session(sh, ROTATED[:3] + [("symbol", "main", 2537, 0), ("symbol", "parse", 370, 0)])
    samples, low, high, _, percent = CELL.search(text(sh, "-ln", "--intervals")).groups()
    assert (samples, int(low) % 100, int(high) % 100) == ("25400", 0, 0)
    assert percent in ("87", "87.3")


def test_one_line_says_what_would_help(sh):
    make_session(sh, ROTATED)
    remedies = [line for line in text(sh, "-l", "--intervals").splitlines() if "uncertain" in line]
    assert remedies == [REMEDY + ", a shorter --mux-interval or fewer events"]
    assert "?" not in text(sh, "-l")

    make_session(sh, ONE_EVENT + [("slices", 1), ("symbol", "a", 5000), ("symbol", "b", 30)],
                 "whole")
    assert text(sh, "-l", "--intervals", "session:whole").endswith(f"\n{REMEDY}\n")
    assert "?" not in text(sh, "-l", "--intervals", "-t1", "session:whole")


def test_sampling_every_event_is_exact(sh):
    make_session(sh, [("event", "e", 1, -1), ("image", "/bin/app"), ("symbol", "main", 1237),
                      ("slices", 1)])
    assert text(sh, "-ln", "--intervals").split() == ["1237", "exact", "100.00", "main"]


@pytest.mark.parametrize("width", [60, 80, 200])
def test_32_events_with_intervals_fit_a_terminal(sh, width):
    make_session(sh, [("event", f"e{number}", COUNT, number // 4) for number in range(32)] +
                 [("image", "/bin/app"), ("symbol", "long" * 30, *[900] * 32),
                  ("symbol", "b", *[1] * 32)])
    lines = on_terminal(sh, width, "-l", "--intervals")
    assert max(map(len, lines)) <= width
    assert sum(len(CELL.findall(line)) for line in lines if "long" in line) == 32
    assert sum(line.startswith("? marks") for line in lines) == 1


@pytest.mark.parametrize("argv, key", [(["--summary"], "events"), ([], "images"),
                                       (["-l"], "symbols")])
def test_csv_and_json_bound_every_figure(sh, argv, key):
    make_session(sh, ROTATED)
    figures = [bounds(figure) for row in sh.report(*argv)[key]
               for figure in row.get("events", [row])]
    assert [bounds(row) for row in records(sh, *argv)] == figures
    assert len(figures) == {"events": 2, "images": 4, "symbols": 6}[key]
    assert all(low <= estimate <= high and low < high for low, estimate, high in figures)
