// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/unwind/cfi.h"

#include "libop/unwind/stubs.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#define PLT_ENTRY_SIZE 16

/* DWARF's numbers for the registers that rules can be based on. */
static const unsigned int x86_64_registers[OP_BASE_CFA] = { 7, 6, 3 };
static const unsigned int arm64_registers[OP_BASE_CFA] = { 31, 29, 30 };

static const struct op_rule_place lost = { .base = OP_BASE_LOST };

struct op_cfi {
	Elf *elf;
	const unsigned int *registers;
	Dwarf_CFI *eh_frame;
	bool tried_dwarf, is_go;
	Dwarf *dwarf; /* opened only when .eh_frame has a gap, as that may inflate all of it */
	struct op_stubs stubs;
};

op_cfi *op_cfi_open(int fd, GError **error)
{
	GElf_Ehdr header;

	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (!elf || elf_cntl(elf, ELF_C_FDREAD) || !gelf_getehdr(elf, &header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)) {
		elf_end(elf);
		op_fail(error, OP_ERROR_INPUT, "it is not an intact ELF file for x86-64 or arm64");
		return NULL;
	}

	op_cfi *self = g_new0(op_cfi, 1);

	self->elf = elf;
	self->registers = header.e_machine == EM_AARCH64 ? arm64_registers : x86_64_registers;
	self->eh_frame = dwarf_getcfi_elf(elf);
	op_stubs_init(&self->stubs, elf, &header);
	return self;
}

void op_cfi_free(op_cfi *self)
{
	if (self->eh_frame)
		dwarf_cfi_end(self->eh_frame);
	dwarf_end(self->dwarf);
	elf_end(self->elf);
	g_free(self);
}

static bool has_section(Elf *elf, const char *suffix)
{
	GElf_Shdr section;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &section);)
		if (g_str_has_suffix(elf_strptr(elf, names, section.sh_name) ?: "", suffix))
			return true;
	return false;
}

static Dwarf_Frame *find_frame(Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Frame *frame;

	return cfi && !dwarf_cfi_addrframe(cfi, address, &frame) ? frame : NULL;
}

static Dwarf_CFI *debug_frame(op_cfi *self)
{
	if (!self->tried_dwarf && has_section(self->elf, "debug_frame")) {
		self->dwarf = dwarf_begin_elf(self->elf, DWARF_C_READ, NULL);
		self->is_go = has_section(self->elf, ".go.buildinfo");
	}
	self->tried_dwarf = true;
	return self->dwarf ? dwarf_getcfi(self->dwarf) : NULL;
}

static struct op_rule_place place_at(enum op_rule_base base, Dwarf_Word offset)
{
	int64_t distance = (int64_t)offset;

	if (distance < -OP_MAX_RULE_OFFSET || distance > OP_MAX_RULE_OFFSET)
		return lost;
	return (struct op_rule_place){ (int)distance, base };
}

static struct op_rule_place register_plus_offset(const op_cfi *self, const Dwarf_Op *op)
{
	for (unsigned int base = 0; base < OP_BASE_CFA; base++) {
		if (op->atom == DW_OP_bregx && op->number == self->registers[base])
			return place_at(base, op->number2);
		if (op->atom == DW_OP_breg0 + self->registers[base])
			return place_at(base, op->number);
	}
	return lost;
}

/* libdw begins every expression with the CFA, and tells "undefined" by a list that is empty. */
static struct op_rule_place read_place(const op_cfi *self, Dwarf_Frame *frame, unsigned int number,
				       bool *undefined)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, (int)number, room, &ops, &count))
		return lost;
	if (!count && !ops)
		return place_at(OP_BASE_KEPT, 0);
	if (!count && undefined)
		*undefined = true;
	if (!count || count > 2 || ops[0].atom != DW_OP_call_frame_cfa)
		return lost;
	if (count == 1 || ops[1].atom == DW_OP_plus_uconst)
		return place_at(OP_BASE_CFA, count == 1 ? 0 : ops[1].number);
	return register_plus_offset(self, &ops[1]);
}

/*
 * GNU linkers give all of a PLT one expression: 8 more from some byte of each entry on. Returns
 * that byte, or 0 for any other expression.
 */
static unsigned int plt_threshold(const Dwarf_Op *ops, size_t count)
{
	static const uint8_t pattern[] = { DW_OP_breg7, DW_OP_breg16, DW_OP_lit15, DW_OP_and, 0,
					   DW_OP_ge,	DW_OP_lit3,   DW_OP_shl,   DW_OP_plus };
	unsigned int threshold = 0;

	if (count != G_N_ELEMENTS(pattern))
		return 0;
	for (size_t i = 0; i < count; i++) {
		if (!pattern[i])
			threshold = ops[i].atom - DW_OP_lit0;
		else if (ops[i].atom != pattern[i])
			return 0;
	}
	return threshold < PLT_ENTRY_SIZE ? threshold : 0;
}

/* May lower @end. */
static struct op_rule_place read_cfa(const op_cfi *self, Dwarf_Frame *frame, uint64_t address,
				     uint64_t *end, uint8_t *is_saved)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return lost;
	*is_saved = count == 2 && ops[1].atom == DW_OP_deref;
	if (count == 1 || *is_saved)
		return register_plus_offset(self, ops);

	unsigned int threshold = plt_threshold(ops, count), within = address % PLT_ENTRY_SIZE;
	bool has_pushed = within >= threshold;

	if (!threshold)
		return lost;
	*end = MIN(*end, address - within + (has_pushed ? PLT_ENTRY_SIZE : threshold));
	return place_at(OP_BASE_SP, ops[0].number + (has_pushed ? sizeof(uint64_t) : 0));
}

/* Sets @end to the address at which it ceases to hold. */
static struct op_unwind_rule read_rule(const op_cfi *self, Dwarf_Frame *frame, uint64_t address,
				       uint64_t *end)
{
	bool is_signal = false, is_outermost = false;
	int ra = dwarf_frame_info(frame, NULL, end, &is_signal);
	struct op_unwind_rule rule = { .kind = is_signal ? OP_RULE_SIGNAL : OP_RULE_CALL };

	rule.ra = read_place(self, frame, ra, &is_outermost);
	if (is_outermost)
		return (struct op_unwind_rule){ .kind = OP_RULE_OUTERMOST };
	if (rule.ra.base == OP_BASE_KEPT && (unsigned int)ra != self->registers[OP_BASE_SPARE])
		rule.ra = lost;
	rule.cfa = read_cfa(self, frame, address, end, &rule.cfa_is_saved);
	if (rule.cfa.base == OP_BASE_LOST || rule.ra.base == OP_BASE_LOST)
		return (struct op_unwind_rule){ .kind = OP_RULE_UNUSABLE };
	rule.fp = read_place(self, frame, self->registers[OP_BASE_FP], NULL);
	if (self->stubs.is_arm64) {
		rule.spare = lost; /* a call overwrites the link register */
	} else {
		bool unmentioned = false; /* some versions of libdw forget that calls keep rbx */

		rule.spare = read_place(self, frame, self->registers[OP_BASE_SPARE], &unmentioned);
		if (unmentioned)
			rule.spare = place_at(OP_BASE_KEPT, 0);
	}
	return rule;
}

/* Go's rules leave out the frame pointer, which on x86-64 every frame begins with. */
static void complete_go_rule(const op_cfi *self, struct op_unwind_rule *rule)
{
	const int record_size = 2 * sizeof(uint64_t);

	if (self->is_go && !self->stubs.is_arm64 && rule->cfa.offset >= record_size)
		rule->fp = (struct op_rule_place){ -record_size, OP_BASE_CFA };
}

/* Returns for how many bytes @rule holds. */
static uint64_t rule_at(op_cfi *self, uint64_t offset, uint64_t address,
			struct op_unwind_rule *rule)
{
	g_autofree Dwarf_Frame *frame = find_frame(self->eh_frame, address);
	bool is_debug = !frame;
	uint64_t end = 0;

	if (is_debug)
		frame = find_frame(debug_frame(self), address);
	*rule = frame ? read_rule(self, frame, address, &end)
		      : op_stubs_rule(&self->stubs, offset, address);
	if (frame && is_debug)
		complete_go_rule(self, rule);
	if (end > address)
		return MIN(end - address, OP_RULE_PAGE_SIZE);
	return self->stubs.is_arm64 ? sizeof(uint32_t) : 1;
}

/* Rules come in order. One that repeats the last is left out. */
static void append(GArray *rules, struct op_unwind_rule rule, uint64_t offset)
{
	struct op_unwind_rule *last = &g_array_index(rules, struct op_unwind_rule, rules->len - 1);
	uint16_t start = offset % OP_RULE_PAGE_SIZE;

	rule.start = last->start;
	if (start < last->start || !memcmp(last, &rule, sizeof(rule)))
		return;
	rule.start = start;
	if (start == last->start)
		*last = rule;
	else
		g_array_append_val(rules, rule);
}

static void read_segment(op_cfi *self, const GElf_Phdr *segment, uint64_t page, GArray *rules)
{
	uint64_t page_end = (page + 1) * OP_RULE_PAGE_SIZE;
	uint64_t at = MAX(page * OP_RULE_PAGE_SIZE, segment->p_offset);
	uint64_t end = MIN(page_end, segment->p_offset + segment->p_filesz);
	struct op_unwind_rule rule;

	if (at >= end)
		return;
	while (at < end) {
		uint64_t size = rule_at(self, at, at - segment->p_offset + segment->p_vaddr, &rule);

		append(rules, rule, at);
		at += size;
	}
	if (end < page_end)
		append(rules, (struct op_unwind_rule){ .kind = OP_RULE_NONE }, end);
}

GArray *op_cfi_read_page(op_cfi *self, uint64_t page)
{
	GArray *rules = g_array_new(false, true, sizeof(struct op_unwind_rule));
	GElf_Phdr segment;

	g_array_set_size(rules, 1);
	for (int i = 0; gelf_getphdr(self->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			read_segment(self, &segment, page, rules);
	return rules;
}
