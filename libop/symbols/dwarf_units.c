// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/dwarf_units.h"

#define DW_AT_stmt_list 0x10
#define DW_AT_comp_dir 0x1b
#define DW_UT_skeleton 4
#define SKELETON_ID_SIZE 8

struct attribute {
	uint64_t name, form;
};

/* False after an abbreviation's last. */
static bool next_attribute(struct op_cursor *in, struct attribute *attribute)
{
	attribute->name = op_get_varint(in);
	attribute->form = op_get_varint(in);
	if (attribute->form == OP_DWARF_IMPLICIT_CONST)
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
