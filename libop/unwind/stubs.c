// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/unwind/stubs.h"

#include <string.h>

#define ENTRY_CODE_SIZE 128

#define CODE(bytes)                                                                                \
	{                                                                                          \
		bytes, sizeof(bytes) - 1                                                           \
	}

struct code {
	const char *bytes;
	size_t size;
};

struct abi {
	unsigned int lazy_binder_size;
	struct code sigreturn;
	struct op_unwind_rule stub, signal; /* the offsets are those of struct rt_sigframe */
};

static const struct abi x86_64 = {
	.lazy_binder_size = 16,
	.sigreturn = CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), /* mov $15, %rax; syscall */
	.stub = { .kind = OP_RULE_CALL,
		  .cfa = { 8, OP_BASE_SP },
		  .ra = { -8, OP_BASE_CFA },
		  .fp = { 0, OP_BASE_KEPT },
		  .spare = { 0, OP_BASE_KEPT } },
	.signal = { .kind = OP_RULE_SIGNAL,
		    .cfa_is_saved = true,
		    .cfa = { 160, OP_BASE_SP },
		    .ra = { 168, OP_BASE_SP },
		    .fp = { 120, OP_BASE_SP },
		    .spare = { 128, OP_BASE_SP } },
};

static const struct abi arm64 = {
	.lazy_binder_size = 32,
	.sigreturn = CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), /* mov x8, #139; svc #0 */
	.stub = { .kind = OP_RULE_CALL,
		  .cfa = { 0, OP_BASE_SP },
		  .ra = { 0, OP_BASE_KEPT },
		  .fp = { 0, OP_BASE_KEPT },
		  .spare = { 0, OP_BASE_LOST } },
	.signal = { .kind = OP_RULE_SIGNAL,
		    .cfa_is_saved = true,
		    .cfa = { 560, OP_BASE_SP },
		    .ra = { 568, OP_BASE_SP },
		    .fp = { 544, OP_BASE_SP },
		    .spare = { 552, OP_BASE_SP } },
};

static bool needs_libraries(Elf_Scn *dynamic)
{
	Elf_Data *data = elf_getdata(dynamic, NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED)
			return true;
	return false;
}

void op_stubs_init(struct op_stubs *self, Elf *elf, const GElf_Ehdr *header)
{
	static const char *const plts[] = { ".plt", ".plt.got", ".plt.sec", ".iplt", NULL };
	GElf_Shdr section;
	size_t names;

	*self = (struct op_stubs){ .is_arm64 = header->e_machine == EM_AARCH64 };
	self->file = (const uint8_t *)elf_rawfile(elf, &self->size);
	if (elf_getshdrstrndx(elf, &names))
		return;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &section);) {
		const char *name = elf_strptr(elf, names, section.sh_name) ?: "";

		if (section.sh_type == SHT_DYNAMIC && !needs_libraries(at))
			self->entry = header->e_entry;
		if (!strcmp(name, ".plt"))
			self->lazy_binder = section.sh_offset;
		if (g_strv_contains(plts, name) && self->nr_plts < OP_MAX_PLTS)
			self->plts[self->nr_plts++] =
				(struct op_file_range){ section.sh_offset,
							section.sh_offset + section.sh_size };
	}
}

static bool has_code(const struct op_stubs *self, uint64_t offset, struct code code)
{
	return offset < self->size && code.size <= self->size - offset &&
	       self->file[offset] == (uint8_t)code.bytes[0] &&
	       !memcmp(self->file + offset, code.bytes, code.size);
}

/* A caller is looked up just before its return address, so the instruction before counts too. */
static bool is_in_sigreturn(const struct op_stubs *self, const struct abi *abi, uint64_t offset)
{
	uint64_t step = self->is_arm64 ? 4 : 1;

	for (uint64_t back = 0; back <= abi->sigreturn.size; back += step)
		if (has_code(self, offset + step - back, abi->sigreturn))
			return true;
	return false;
}

static bool is_in_plt(const struct op_stubs *self, uint64_t offset)
{
	for (unsigned int i = 0; i < self->nr_plts; i++)
		if (offset >= self->plts[i].start && offset < self->plts[i].end)
			return true;
	return false;
}

/* On x86-64, a stub that is not yet bound goes on to push a word. */
static bool has_pushed_nothing(const struct op_stubs *self, uint64_t offset)
{
	static const struct code before_push[] = {
		CODE("\xf3\x0f\x1e\xfa"), /* endbr64 */
		CODE("\x41\xbb"),	  /* mov $index, %r11d */
		CODE("\xff\x25"),	  /* jmp *slot */
		CODE("\xf2\xff\x25"),	  /* bnd jmp *slot */
		CODE("\x68"),		  /* push $index */
	};

	for (size_t i = 0; i < G_N_ELEMENTS(before_push); i++)
		if (has_code(self, offset, before_push[i]))
			return true;
	return self->is_arm64;
}

struct op_unwind_rule op_stubs_rule(const struct op_stubs *self, uint64_t offset, uint64_t address)
{
	const struct abi *abi = self->is_arm64 ? &arm64 : &x86_64;

	if (is_in_plt(self, offset)) {
		bool binds = offset - self->lazy_binder < abi->lazy_binder_size;

		if (!binds && has_pushed_nothing(self, offset))
			return abi->stub;
		return (struct op_unwind_rule){ .kind = OP_RULE_UNUSABLE };
	}
	if (is_in_sigreturn(self, abi, offset))
		return abi->signal;
	if (self->entry && address - self->entry < ENTRY_CODE_SIZE)
		return (struct op_unwind_rule){ .kind = OP_RULE_OUTERMOST };
	return (struct op_unwind_rule){ .kind = OP_RULE_NONE };
}
