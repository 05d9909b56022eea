# SPDX-License-Identifier: GPL-2.0-or-later
"""source.py finds Linux's tables, events.py and formulas.py translate those of one CPU model,
topdown.py arranges its formulas in a tree, and pack.py writes what libop/events/tables.c reads."""
