// SPDX-License-Identifier: GPL-2.0-or-later
/* Section 6.2 of DWARF 5. A table is a header, and a program whose rows ascend in sequences. */
#include "libop/symbols/dwarf_lines.h"

#include "libop/base/util.h"

#include <dwarf.h>

#define DW_LNS_extended_op 0

struct search {
	uint64_t code_start, code_end;
	GPtrArray *queries; /* in order of address */
};

/* A directory or a file. */
struct entry {
	const char *name;
	uint64_t directory;
};

struct table {
	struct search *search;
	struct op_dwarf_unit unit;
	uint64_t offset;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	struct op_cursor nr_operands; /* of each standard opcode */
	GArray *directories, *files;
};

struct row {
	uint64_t address, file;
	uint32_t line;
};

struct sequence {
	struct row row, previous; /* the latter is in no line at first */
	bool discarded;		  /* by the linker, which then gives it the address 0 or -1 */
};

static const struct sequence new_sequence = { .row = { .file = 1, .line = 1 } };

static void read_entries(struct op_dwarf_unit *unit, GArray *entries)
{
	unsigned int nr_fields = op_get_byte(&unit->in);
	uint64_t contents[UINT8_MAX], forms[UINT8_MAX];

	for (unsigned int i = 0; i < nr_fields; i++) {
		contents[i] = op_get_varint(&unit->in);
		forms[i] = op_get_varint(&unit->in);
	}
	for (uint64_t left = op_get_at_most(&unit->in, op_cursor_left(&unit->in)); left; left--) {
		struct entry entry = { 0 };

		for (unsigned int i = 0; i < nr_fields; i++) {
			struct op_dwarf_value value = op_dwarf_get_value(unit, forms[i]);

			if (contents[i] == DW_LNCT_path)
				entry.name = value.text;
			else if (contents[i] == DW_LNCT_directory_index)
				entry.directory = value.number;
		}
		g_array_append_val(entries, entry);
	}
}

/* Before version 5, both lists count from 1. */
static void read_old_entries(struct op_cursor *in, GArray *entries, bool are_files)
{
	struct entry entry = { 0 };

	g_array_append_val(entries, entry);
	while (*(entry.name = op_get_name(in))) {
		if (are_files) {
			entry.directory = op_get_varint(in);
			op_get_varint(in); /* its time */
			op_get_varint(in); /* its size */
		}
		g_array_append_val(entries, entry);
	}
}

/* Leaves the unit's cursor at the program. */
static bool read_header(struct table *table)
{
	unsigned int version = table->unit.version;
	struct op_cursor *whole = &table->unit.in;
	struct op_dwarf_unit header = table->unit;

	if (version < 2 || version > 5)
		return false;
	op_dwarf_take(whole, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	header.in = op_dwarf_take(whole, op_dwarf_get_fixed(whole, header.offset_size));
	table->instruction_size = op_get_byte(&header.in);
	op_dwarf_take(&header.in, version >= 4 ? 2 : 1); /* for VLIW, and for debuggers */
	table->line_base = (int8_t)op_get_byte(&header.in);
	table->line_range = op_get_byte(&header.in);
	table->first_special = op_get_byte(&header.in);
	table->nr_operands = op_dwarf_take(&header.in, table->first_special - UINT64_C(1));
	if (version >= 5) {
		read_entries(&header, table->directories);
		read_entries(&header, table->files);
	} else {
		read_old_entries(&header.in, table->directories, false);
		read_old_entries(&header.in, table->files, true);
	}
	return !header.in.failed && table->line_range;
}

static struct entry entry_at(const GArray *entries, uint64_t index)
{
	return index < entries->len ? g_array_index(entries, struct entry, index)
				    : (struct entry){ 0 };
}

/* Where the compiler ran, or NULL. */
static const char *first_directory(const struct table *table)
{
	const struct op_dwarf *dwarf = table->unit.dwarf;

	return table->unit.version >= 5 ? entry_at(table->directories, 0).name
					: dwarf->directory(dwarf->context, table->offset);
}

static char *path_below(const char *directory, const char *path)
{
	return directory && *path != '/' ? g_build_filename(directory, path, NULL) : g_strdup(path);
}

static char *path_of(const struct table *table, uint64_t index)
{
	struct entry file = entry_at(table->files, index);

	if (!file.name)
		return NULL;

	g_autofree char *path = path_below(
		file.directory ? entry_at(table->directories, file.directory).name : NULL,
		file.name);

	return path_below(first_directory(table), path);
}

static guint first_query_from(const GPtrArray *queries, uint64_t address)
{
	guint low = 0, high = queries->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (((const struct op_line_query *)queries->pdata[middle])->address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A row lasts up to the next, so of several at one address the last holds. Line 0 is none. */
static void add_row(const struct table *table, struct sequence *sequence)
{
	const struct search *search = table->search;
	struct row ended = sequence->previous;
	uint64_t end = sequence->row.address;

	sequence->previous = sequence->row;
	if (sequence->discarded || !ended.line)
		return;
	for (guint i = first_query_from(search->queries, ended.address); i < search->queries->len;
	     i++) {
		struct op_line_query *query = search->queries->pdata[i];

		if (query->address >= end)
			break;
		if (!query->file && (query->file = path_of(table, ended.file)))
			query->line = ended.line;
	}
}

static void run_extended(struct table *table, struct sequence *sequence)
{
	struct op_cursor in = op_dwarf_take(&table->unit.in, op_get_varint(&table->unit.in));
	uint8_t opcode = op_get_byte(&in);

	if (opcode == DW_LNE_end_sequence) {
		add_row(table, sequence);
		*sequence = new_sequence;
	} else if (opcode == DW_LNE_set_address) {
		uint64_t address = op_dwarf_get_fixed(&in, op_cursor_left(&in));

		sequence->row.address = address;
		sequence->discarded |=
			address < table->search->code_start || address > table->search->code_end;
	}
}

static uint64_t special_advance(const struct table *table, uint8_t opcode)
{
	return (uint64_t)(opcode - table->first_special) / table->line_range *
	       table->instruction_size;
}

static void run_standard(struct table *table, struct sequence *sequence, uint8_t opcode)
{
	struct op_cursor *in = &table->unit.in;
	struct row *row = &sequence->row;

	switch (opcode) {
	case DW_LNS_extended_op:
		run_extended(table, sequence);
		break;
	case DW_LNS_copy:
		add_row(table, sequence);
		break;
	case DW_LNS_advance_pc:
		row->address += op_get_varint(in) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)op_dwarf_get_signed(in);
		break;
	case DW_LNS_set_file:
		row->file = op_get_varint(in);
		break;
	case DW_LNS_const_add_pc:
		row->address += special_advance(table, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += op_dwarf_get_fixed(in, 2);
		break;
	default:
		for (unsigned int i = 0; i < table->nr_operands.next[opcode - 1]; i++)
			op_get_varint(in);
	}
}

static void run_program(struct table *table)
{
	struct sequence sequence = new_sequence;

	while (op_cursor_left(&table->unit.in)) {
		uint8_t opcode = op_get_byte(&table->unit.in);

		if (opcode < table->first_special) {
			run_standard(table, &sequence, opcode);
			continue;
		}
		sequence.row.address += special_advance(table, opcode);
		sequence.row.line +=
			table->line_base + (opcode - table->first_special) % table->line_range;
		add_row(table, &sequence);
	}
}

static void search_tables(struct search *search, const struct op_dwarf *dwarf)
{
	g_autoptr(GArray) directories = g_array_new(false, false, sizeof(struct entry));
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct entry));
	struct op_cursor section = dwarf->section(dwarf->context, OP_DWARF_LINE);
	const uint8_t *start = section.next;
	struct table table = {
		.search = search, .unit.dwarf = dwarf, .directories = directories, .files = files
	};

	for (; op_dwarf_next_unit(&table.unit, &section); table.offset = section.next - start) {
		g_array_set_size(directories, 0);
		g_array_set_size(files, 0);
		if (read_header(&table))
			run_program(&table);
	}
}

static int compare_queries(const void *left, const void *right)
{
	const struct op_line_query *a = *(void *const *)left, *b = *(void *const *)right;

	return OP_COMPARE(a->address, b->address);
}

void op_dwarf_find_lines(const struct op_dwarf *dwarf, uint64_t code_start, uint64_t code_end,
			 struct op_line_query *queries, size_t count)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	struct search search = { code_start, code_end, sorted };

	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(sorted, &queries[i]);
	g_ptr_array_sort(sorted, compare_queries);
	search_tables(&search, dwarf);
}

char *op_dwarf_source_file(const struct op_dwarf *dwarf, uint64_t offset, uint64_t index)
{
	g_autoptr(GArray) directories = g_array_new(false, false, sizeof(struct entry));
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct entry));
	struct op_cursor section = dwarf->section(dwarf->context, OP_DWARF_LINE);
	struct table table = {
		.unit.dwarf = dwarf, .offset = offset, .directories = directories, .files = files
	};

	op_dwarf_take(&section, offset);
	if (!op_dwarf_next_unit(&table.unit, &section) || !read_header(&table))
		return NULL;
	return path_of(&table, index);
}
