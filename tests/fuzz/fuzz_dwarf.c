// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is the sections that line tables are read from, in order, with "\n=\n" between them. */
#include "libop/symbols/dwarf_lines.h"
#include "tests/fuzz/fuzz.h"

#define CODE_START 0x1000
#define NR_QUERIES 256

static struct op_cursor section_of(void *context, enum op_dwarf_section which)
{
	const GString *text = ((GString **)context)[which];
	const uint8_t *start = (const uint8_t *)text->str;

	return (struct op_cursor){ .next = start, .end = start + text->len };
}

static const char *directory_of(void *context, uint64_t table)
{
	return table ? NULL : "/src";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct op_line_query queries[NR_QUERIES];
	GString *sections[OP_NR_DWARF_SECTIONS];

	for (int i = 0; i < OP_NR_DWARF_SECTIONS; i++)
		sections[i] = fuzz_take(&data, &size, "\n=\n");
	for (int i = 0; i < NR_QUERIES; i++)
		queries[i] = (struct op_line_query){ .address = CODE_START + i };
	op_dwarf_find_lines(&(struct op_dwarf){ section_of, directory_of, sections }, CODE_START,
			    CODE_START + NR_QUERIES, queries, NR_QUERIES);
	for (int i = 0; i < NR_QUERIES; i++) {
		g_assert(!queries[i].file == !queries[i].line);
		g_free(queries[i].file);
	}
	for (int i = 0; i < OP_NR_DWARF_SECTIONS; i++)
		g_string_free(sections[i], true);
	return 0;
}
