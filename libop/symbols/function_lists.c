// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/function_lists.h"

#include "libop/base/varint.h"
#include "libop/symbols/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define EH_FORMAT_MASK 0x0f

#define GO_1_16 0xfffffffa
#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1
#define GO_MAX_PADDING 32

static uint64_t get_encoded(struct op_cursor *in, uint8_t encoding, unsigned int word_size)
{
	switch (encoding & EH_FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return op_dwarf_get_fixed(in, word_size);
	case DW_EH_PE_udata4:
		return op_dwarf_get_fixed(in, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)op_dwarf_get_fixed(in, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return op_dwarf_get_fixed(in, 8);
	default:
		return op_cursor_fail(in);
	}
}

/* How the entries that share @cie write addresses. */
static uint8_t address_encoding(const Dwarf_CIE *cie, unsigned int word_size)
{
	if (cie->augmentation[0] != 'z' || !cie->augmentation_data)
		return cie->augmentation[0] ? DW_EH_PE_omit : DW_EH_PE_absptr;

	/* It ends where the instructions start, but libdw checks only their end. */
	struct op_cursor in = { cie->augmentation_data, cie->initial_instructions_end, false };

	for (const char *letter = cie->augmentation + 1; *letter && in.next < in.end; letter++) {
		if (*letter == 'R')
			return op_get_byte(&in);
		if (*letter == 'P')
			get_encoded(&in, op_get_byte(&in), word_size);
		else if (*letter == 'L')
			op_get_byte(&in);
		else if (*letter != 'S')
			break;
	}
	return DW_EH_PE_omit;
}

void op_list_unwound_functions(const struct op_section *eh_frame, unsigned int word_size,
			       op_function_visitor *visit, void *context)
{
	const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = word_size == 4 ? ELFCLASS32 : ELFCLASS64,
		[EI_DATA] = ELFDATA2LSB,
	};
	Elf_Data data = { .d_buf = (void *)eh_frame->bytes, .d_size = eh_frame->size };
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off next, unused;

	for (Dwarf_Off at = 0; !dwarf_next_cfi(ident, &data, true, at, &next, &entry); at = next) {
		if (dwarf_cfi_cie_p(&entry) || entry.fde.start > entry.fde.end ||
		    entry.fde.CIE_pointer >= at ||
		    dwarf_next_cfi(ident, &data, true, entry.fde.CIE_pointer, &unused, &common) ||
		    !dwarf_cfi_cie_p(&common))
			continue;

		uint8_t encoding = address_encoding(&common.cie, word_size);
		uint8_t base = encoding & ~EH_FORMAT_MASK;
		struct op_cursor in = { entry.fde.start, entry.fde.end, false };
		uint64_t start = get_encoded(&in, encoding, word_size);
		uint64_t size = get_encoded(&in, encoding, word_size);

		if (base == DW_EH_PE_pcrel)
			start += eh_frame->address + (entry.fde.start - eh_frame->bytes);
		if (!in.failed && (base == DW_EH_PE_pcrel || base == DW_EH_PE_absptr))
			visit(context, start, size, "");
	}
}

/* runtime.pcHeader, in Go's runtime/symtab.go. */
struct go_table {
	struct op_cursor names;
	struct op_cursor functions; /* pairs of a start and a record's offset, then the last end */
	size_t field_size;	    /* of each of those */
	uint64_t count, text_start;
};

static struct op_cursor skip(struct op_cursor in, uint64_t size)
{
	op_dwarf_take(&in, size);
	return in;
}

static uint64_t go_field(const struct go_table *table, uint64_t index)
{
	struct op_cursor in = skip(table->functions, index * table->field_size);

	return op_dwarf_get_fixed(&in, table->field_size);
}

static bool read_go_header(struct go_table *table, struct op_cursor whole,
			   const struct op_section *text)
{
	struct op_cursor in = whole;
	uint64_t version = op_dwarf_get_fixed(&in, 6); /* with two zeros */
	bool has_offsets = version == GO_1_18 || version == GO_1_20;
	size_t word = op_dwarf_get_fixed(&in, 2) >> 8; /* after the size of an instruction */

	if ((!has_offsets && version != GO_1_16) || (word != 4 && word != 8))
		return false;
	table->field_size = has_offsets ? 4 : word;
	table->count = op_dwarf_get_fixed(&in, word);
	in = skip(in, word);
	table->text_start = has_offsets ? op_dwarf_get_fixed(&in, word) : 0;
	table->names = skip(whole, op_dwarf_get_fixed(&in, word));
	in = skip(in, 3 * word);
	table->functions = skip(whole, op_dwarf_get_fixed(&in, word));
	if (in.failed || table->count >= op_cursor_left(&table->functions) / table->field_size / 2)
		return false;
	if (table->text_start || !has_offsets)
		return true;
	/* The start may be left to the loader. It is still certain if Go's code is all there is. */
	table->text_start = text->address;
	return text->size - go_field(table, 2 * table->count) < GO_MAX_PADDING;
}

static void visit_go_function(const struct go_table *table, uint64_t index,
			      op_function_visitor *visit, void *context)
{
	uint64_t start = go_field(table, 2 * index), end = go_field(table, 2 * index + 2);
	struct op_cursor record = skip(table->functions, go_field(table, 2 * index + 1));
	uint64_t own_start = op_dwarf_get_fixed(&record, table->field_size);
	struct op_cursor names = skip(table->names, op_dwarf_get_fixed(&record, 4));
	const char *name = op_get_name(&names);

	if (!record.failed && *name && own_start == start && start < end)
		visit(context, table->text_start + start, end - start, name);
}

void op_list_go_functions(const struct op_section *data, const struct op_section *text,
			  op_function_visitor *visit, void *context)
{
	struct op_cursor in = { data->bytes, data->bytes + data->size, false };
	struct go_table table;

	while (!read_go_header(&table, in, text)) {
		in = skip(in, 4);
		if (in.failed)
			return;
	}
	for (uint64_t i = 0; i < table.count; i++)
		visit_go_function(&table, i, visit, context);
}
