// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/dwarf.h"

#include <dwarf.h>

#define LONG_FORMAT 0xffffffff /* in place of a length: that and all offsets have 8 bytes */

struct op_cursor op_dwarf_take(struct op_cursor *in, uint64_t size)
{
	const uint8_t *start = in->next;

	if (size > op_cursor_left(in)) {
		op_cursor_fail(in);
		return *in;
	}
	in->next += size;
	return (struct op_cursor){ start, in->next, in->failed };
}

uint64_t op_dwarf_get_fixed(struct op_cursor *in, uint64_t size)
{
	struct op_cursor bytes = op_dwarf_take(in, size);
	uint64_t value = 0;

	while (op_cursor_left(&bytes))
		value = value << 8 | *--bytes.end;
	return value;
}

int64_t op_dwarf_get_signed(struct op_cursor *in)
{
	const uint8_t *start = in->next;
	uint64_t value = op_get_varint(in);
	size_t bits = 7 * (in->next - start);

	if (bits && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

bool op_dwarf_next_unit(struct op_dwarf_unit *unit, struct op_cursor *section)
{
	uint64_t length = op_dwarf_get_fixed(section, 4);

	unit->offset_size = length == LONG_FORMAT ? 8 : 4;
	if (length == LONG_FORMAT)
		length = op_dwarf_get_fixed(section, 8);
	unit->in = op_dwarf_take(section, length);
	unit->version = op_dwarf_get_fixed(&unit->in, 2);
	return !section->failed;
}

static const char *get_shared_text(struct op_dwarf_unit *unit, enum op_dwarf_section which)
{
	struct op_cursor strings = unit->dwarf->section(unit->dwarf->context, which);

	op_dwarf_take(&strings, op_dwarf_get_fixed(&unit->in, unit->offset_size));

	const char *text = op_get_name(&strings);

	return strings.failed ? NULL : text;
}

/* The forms that section 6.2.4.1 of DWARF 5 allows in a line table. */
struct op_dwarf_value op_dwarf_get_value(struct op_dwarf_unit *unit, uint64_t form)
{
	struct op_cursor *in = &unit->in;

	switch (form) {
	case DW_FORM_data1:
	case DW_FORM_strx1:
		return (struct op_dwarf_value){ .number = op_dwarf_get_fixed(in, 1) };
	case DW_FORM_data2:
	case DW_FORM_strx2:
		return (struct op_dwarf_value){ .number = op_dwarf_get_fixed(in, 2) };
	case DW_FORM_strx3:
		return (struct op_dwarf_value){ .number = op_dwarf_get_fixed(in, 3) };
	case DW_FORM_data4:
	case DW_FORM_strx4:
		return (struct op_dwarf_value){ .number = op_dwarf_get_fixed(in, 4) };
	case DW_FORM_data8:
		return (struct op_dwarf_value){ .number = op_dwarf_get_fixed(in, 8) };
	case DW_FORM_udata:
	case DW_FORM_strx:
		return (struct op_dwarf_value){ .number = op_get_varint(in) };
	case DW_FORM_string:
		return (struct op_dwarf_value){ .text = op_get_name(in) };
	case DW_FORM_strp:
		return (struct op_dwarf_value){ .text = get_shared_text(unit, OP_DWARF_STR) };
	case DW_FORM_line_strp:
		return (struct op_dwarf_value){ .text = get_shared_text(unit, OP_DWARF_LINE_STR) };
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return (struct op_dwarf_value){ .text = get_shared_text(unit,
									OP_DWARF_SHARED_STR) };
	case DW_FORM_data16:
		op_dwarf_take(in, 16);
		break;
	case DW_FORM_block:
		op_dwarf_take(in, op_get_varint(in));
		break;
	default:
		op_cursor_fail(in);
	}
	return (struct op_dwarf_value){ 0 };
}
