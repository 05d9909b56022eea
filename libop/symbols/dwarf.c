// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/dwarf.h"

#define LONG_FORMAT 0xffffffff /* in place of a length: that and all offsets have 8 bytes */
#define DW_AT_stmt_list 0x10
#define DW_AT_comp_dir 0x1b
#define DW_FORM_implicit_const 0x21 /* its value is in the abbreviation */
#define DW_UT_skeleton 4
#define SKELETON_ID_SIZE 8

enum encoding {
	UNKNOWN,
	FIXED,
	ADDRESS,
	OFFSET,
	VARINT,
	BLOCK, /* after its length, which is a varint if it has no size */
	TEXT,
	TEXT_IN_STR,
	TEXT_IN_LINE_STR,
};

struct form {
	enum encoding encoding;
	unsigned int size;
};

/* Section 7.5.6 of DWARF 5, with the names after DW_FORM_. */
static struct form describe(uint64_t code)
{
	switch (code) {
	case 0x19: /* flag_present */
	case DW_FORM_implicit_const:
		return (struct form){ FIXED, 0 };
	case 0x0b: /* data1 */
	case 0x0c: /* flag */
	case 0x25: /* strx1 */
	case 0x29: /* addrx1 */
		return (struct form){ FIXED, 1 };
	case 0x05: /* data2 */
	case 0x26: /* strx2 */
	case 0x2a: /* addrx2 */
		return (struct form){ FIXED, 2 };
	case 0x27: /* strx3 */
	case 0x2b: /* addrx3 */
		return (struct form){ FIXED, 3 };
	case 0x06: /* data4 */
	case 0x28: /* strx4 */
	case 0x2c: /* addrx4 */
		return (struct form){ FIXED, 4 };
	case 0x07: /* data8 */
		return (struct form){ FIXED, 8 };
	case 0x1e: /* data16 */
		return (struct form){ FIXED, 16 };
	case 0x01: /* addr */
		return (struct form){ ADDRESS, 0 };
	case 0x17:   /* sec_offset */
	case 0x1d:   /* strp_sup */
	case 0x1f21: /* GNU_strp_alt */
		return (struct form){ OFFSET, 0 };
	case 0x0d:   /* sdata */
	case 0x0f:   /* udata */
	case 0x1a:   /* strx */
	case 0x1b:   /* addrx */
	case 0x23:   /* rnglistx */
	case 0x1f01: /* GNU_addr_index */
	case 0x1f02: /* GNU_str_index */
		return (struct form){ VARINT, 0 };
	case 0x09: /* block */
	case 0x18: /* exprloc */
		return (struct form){ BLOCK, 0 };
	case 0x0a: /* block1 */
		return (struct form){ BLOCK, 1 };
	case 0x08: /* string */
		return (struct form){ TEXT, 0 };
	case 0x0e: /* strp */
		return (struct form){ TEXT_IN_STR, 0 };
	case 0x1f: /* line_strp */
		return (struct form){ TEXT_IN_LINE_STR, 0 };
	default: /* references and the like, which neither a unit's root nor a line table has */
		return (struct form){ UNKNOWN, 0 };
	}
}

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

struct op_dwarf_value op_dwarf_get_value(struct op_dwarf_unit *unit, uint64_t code)
{
	struct op_dwarf_value value = { 0 };
	struct form form = describe(code);
	struct op_cursor *in = &unit->in;

	switch (form.encoding) {
	case FIXED:
		value.number = op_dwarf_get_fixed(in, form.size);
		break;
	case ADDRESS:
		value.number = op_dwarf_get_fixed(in, unit->address_size);
		break;
	case OFFSET:
		value.number = op_dwarf_get_fixed(in, unit->offset_size);
		break;
	case VARINT:
		value.number = op_get_varint(in);
		break;
	case BLOCK:
		op_dwarf_take(in,
			      form.size ? op_dwarf_get_fixed(in, form.size) : op_get_varint(in));
		break;
	case TEXT:
		value.text = op_get_name(in);
		break;
	case TEXT_IN_STR:
		value.text = get_shared_text(unit, OP_DWARF_STR);
		break;
	case TEXT_IN_LINE_STR:
		value.text = get_shared_text(unit, OP_DWARF_LINE_STR);
		break;
	default:
		op_cursor_fail(in);
	}
	return value;
}

struct attribute {
	uint64_t name, form;
};

/* False after an abbreviation's last. */
static bool next_attribute(struct op_cursor *in, struct attribute *attribute)
{
	attribute->name = op_get_varint(in);
	attribute->form = op_get_varint(in);
	if (attribute->form == DW_FORM_implicit_const)
		op_dwarf_get_signed(in);
	return attribute->name;
}

/* Leaves @in at the attributes of the abbreviation with this @code. */
static bool find_abbreviation(struct op_cursor *in, uint64_t code)
{
	struct attribute attribute;

	for (uint64_t next; (next = op_get_varint(in));) {
		op_get_varint(in); /* the tag */
		op_get_byte(in);   /* whether it has children */
		if (next == code)
			return true;
		while (next_attribute(in, &attribute))
			;
	}
	return false;
}

/* Returns the offset of the unit's abbreviations. */
static uint64_t read_header(struct op_dwarf_unit *unit)
{
	bool is_skeleton = unit->version >= 5 && op_get_byte(&unit->in) == DW_UT_skeleton;

	if (unit->version >= 5)
		unit->address_size = op_get_byte(&unit->in);

	uint64_t offset = op_dwarf_get_fixed(&unit->in, unit->offset_size);

	if (unit->version < 5)
		unit->address_size = op_get_byte(&unit->in);
	if (is_skeleton)
		op_dwarf_take(&unit->in, SKELETON_ID_SIZE);
	return offset;
}

static void add_unit(GHashTable *directories, struct op_dwarf_unit *unit)
{
	struct op_cursor layout = unit->dwarf->section(unit->dwarf->context, OP_DWARF_ABBREV);
	uint64_t table = UINT64_MAX;
	const char *directory = NULL;
	struct attribute attribute;

	op_dwarf_take(&layout, read_header(unit));
	if (!find_abbreviation(&layout, op_get_varint(&unit->in)))
		return;
	while (next_attribute(&layout, &attribute)) {
		struct op_dwarf_value value = op_dwarf_get_value(unit, attribute.form);

		if (unit->in.failed)
			break;
		if (attribute.name == DW_AT_stmt_list)
			table = value.number;
		else if (attribute.name == DW_AT_comp_dir)
			directory = value.text;
	}
	if (directory)
		g_hash_table_insert(directories, GSIZE_TO_POINTER(table), (char *)directory);
}

GHashTable *op_dwarf_directories(const struct op_dwarf *dwarf)
{
	struct op_cursor section = dwarf->section(dwarf->context, OP_DWARF_INFO);
	GHashTable *directories = g_hash_table_new(NULL, NULL);
	struct op_dwarf_unit unit = { .dwarf = dwarf };

	while (op_dwarf_next_unit(&unit, &section))
		add_unit(directories, &unit);
	return directories;
}
