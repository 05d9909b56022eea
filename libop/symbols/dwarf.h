/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What line tables of little-endian DWARF 2 to 5 are made of: sections, units and values. */
#pragma once

#include "libop/base/varint.h"

enum op_dwarf_section {
	OP_DWARF_LINE,
	OP_DWARF_LINE_STR,
	OP_DWARF_STR,
	OP_DWARF_SHARED_STR, /* the supplement's */
	OP_NR_DWARF_SECTIONS
};

/* Sections are asked for only when needed, as the largest seldom is. A missing one is empty. */
struct op_dwarf {
	struct op_cursor (*section)(void *context, enum op_dwarf_section which);
	/* Where the compiler ran, or NULL. Before DWARF 5, only the unit of a @table says. */
	const char *(*directory)(void *context, uint64_t table);
	void *context;
};

/* A line table. */
struct op_dwarf_unit {
	const struct op_dwarf *dwarf;
	struct op_cursor in;
	unsigned int version, offset_size;
};

struct op_dwarf_value {
	uint64_t number;
	const char *text; /* NULL unless it is a string that this file holds in a known place */
};

/* Takes the next unit off @section, and reads up to its version. False at the end. */
bool op_dwarf_next_unit(struct op_dwarf_unit *unit, struct op_cursor *section);

/* An unknown @form fails the unit's cursor. */
struct op_dwarf_value op_dwarf_get_value(struct op_dwarf_unit *unit, uint64_t form);

/* A cursor of the next @size bytes, which @in passes over. */
struct op_cursor op_dwarf_take(struct op_cursor *in, uint64_t size);

uint64_t op_dwarf_get_fixed(struct op_cursor *in, uint64_t size);
int64_t op_dwarf_get_signed(struct op_cursor *in);
