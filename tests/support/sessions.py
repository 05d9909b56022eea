# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions whose contents are known exactly. tests/programs/make_session.c has the statements."""

from harness import program

# Over 100 slices in two sets: 100,000 ticks and 4,000 misses, of which half are counted.
TWO_EVENTS = [
    ("event", "ticks_of_the_clock", 100, 0),
    ("event", "misses", 10, 1, 0x41),
    ("image", "/bin/app"),
    ("symbol", "main", 250, 0),
    ("image", "/lib/libm.so.6"),
    ("symbol", "exp", 750, 40),
]
ONE_EVENT = [("event", "e", 10, -1), ("image", "/bin/app")]


def make_session(sh, statements, name="current", directory="oprofile_data"):
    text = "".join("\t".join(map(str, words)) + "\n" for words in statements)
    sh.run(program("make_session"), directory, name, input=text)
