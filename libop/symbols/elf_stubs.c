// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_stubs.h"

#include <gelf.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

#define MAX_STUB_SIZE 32

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define X86_MOV_INDEX "\x41\xbb" /* mov $index, %r11d */
#define X86_BND "\xf2"
#define X86_JMP_SLOT "\xff\x25"	     /* jmp *slot(%rip) */
#define X86_LOAD_SLOT "\x4c\x8b\x1d" /* mov slot(%rip), %r11, for a retpoline */
#define X86_PUSH_INDEX "\x68"

#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220
#define ARM64_ADRP_X16 0x90000010
#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_LDR_X17 0xf9400211 /* ldr x17, [x16, #offset] */
#define ARM64_LDR_MASK 0xffc003ff

union code {
	uint8_t bytes[MAX_STUB_SIZE];
	uint32_t words[MAX_STUB_SIZE / 4];
};

struct machine {
	unsigned int number, alignment;
	unsigned int jump_slot, global_data, indirect; /* types of relocation */
	/* The size of the stub that starts at @address, or 0 if none does. */
	size_t (*decode)(const union code *code, uint64_t address, uint64_t *slot);
};

static bool take(const uint8_t **next, const char *opcode)
{
	bool found = !memcmp(*next, opcode, strlen(opcode));

	if (found)
		*next += strlen(opcode);
	return found;
}

static size_t decode_x86_64(const union code *code, uint64_t address, uint64_t *slot)
{
	const uint8_t *next = code->bytes;
	int32_t distance;

	take(&next, X86_ENDBR64);
	if (take(&next, X86_MOV_INDEX))
		next += sizeof(uint32_t);
	take(&next, X86_BND);

	bool is_retpoline = take(&next, X86_LOAD_SLOT);

	if (!is_retpoline && !take(&next, X86_JMP_SLOT))
		return 0;
	memcpy(&distance, next, sizeof(distance));
	next += sizeof(distance);
	*slot = address + (next - code->bytes) + distance;
	return is_retpoline || next > code->bytes + 8 || take(&next, X86_PUSH_INDEX) ? 16 : 8;
}

static size_t decode_arm64(const union code *code, uint64_t address, uint64_t *slot)
{
	size_t first = code->words[0] == ARM64_BTI_C;
	uint32_t adrp = code->words[first], ldr = code->words[first + 1];

	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 || (ldr & ARM64_LDR_MASK) != ARM64_LDR_X17)
		return 0;

	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
	uint64_t page = ((address + 4 * first) >> 12) + ((pages ^ sign) - sign);

	*slot = (page << 12) + (ldr >> 10 & 0xfff) * sizeof(uint64_t);
	/* An addition and a pointer's authentication may come before the branch. */
	for (size_t last = first + 2; last <= first + 4; last++) {
		if (code->words[last] == ARM64_BR_X17)
			return 4 * (last + 1);
	}
	return 0;
}

static const struct machine machines[] = {
	{ EM_X86_64, 8, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, decode_x86_64 },
	{ EM_AARCH64, 4, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE,
	  decode_arm64 },
};

struct reader {
	Elf *elf;
	const struct machine *machine;
	const op_symbol_table *resolvers;
	GHashTable *targets; /* for a slot's address, the name of what it is filled with */
};

static const char *target_of(const struct reader *reader, Elf_Scn *symbols, const GElf_Rela *entry)
{
	unsigned int type = GELF_R_TYPE(entry->r_info);
	struct op_symbol resolver;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (type == reader->machine->indirect &&
	    op_symbol_table_find(reader->resolvers, entry->r_addend, &resolver))
		return resolver.name;
	if ((type != reader->machine->jump_slot && type != reader->machine->global_data) ||
	    !gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry->r_info), &symbol))
		return NULL;
	return elf_strptr(reader->elf, header.sh_link, symbol.st_name);
}

static void read_relocations(struct reader *reader, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Scn *symbols = elf_getscn(reader->elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		const char *name = target_of(reader, symbols, &entry);

		if (name && *name)
			g_hash_table_insert(reader->targets,
					    g_memdup2(&entry.r_offset, sizeof(entry.r_offset)),
					    (void *)name);
	}
}

static void read_stubs(const struct reader *reader, Elf_Scn *section, const GElf_Shdr *header,
		       op_symbol_table *table)
{
	const Elf_Data *data = elf_getdata(section, NULL);

	for (size_t at = 0, size; data && data->d_buf && at < data->d_size;
	     at += size ?: reader->machine->alignment) {
		size_t left = data->d_size - at;
		union code code = { 0 };
		uint64_t slot;

		memcpy(&code, (const char *)data->d_buf + at, MIN(left, sizeof(code)));
		size = reader->machine->decode(&code, header->sh_addr + at, &slot);

		const char *target = size ? g_hash_table_lookup(reader->targets, &slot) : NULL;
		g_autofree char *name = target ? g_strconcat(target, "@plt", NULL) : NULL;

		if (name)
			op_symbol_table_add(table,
					    &(struct op_symbol){ .offset = header->sh_offset + at,
								 .size = MIN(size, left),
								 .address = header->sh_addr + at,
								 .name = name },
					    OP_BINDING_GLOBAL);
	}
}

static bool holds_stubs(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name =
		elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);

	return name && (g_str_has_prefix(name, ".plt") || !strcmp(name, ".iplt"));
}

static const struct machine *machine_of(Elf *elf)
{
	GElf_Ehdr header;

	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		if (gelf_getehdr(elf, &header) && header.e_machine == machines[i].number)
			return &machines[i];
	}
	return NULL;
}

bool op_elf_add_stubs(op_symbol_table *table, int fd, const op_symbol_table *resolvers)
{
	elf_version(EV_CURRENT);

	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	g_autoptr(GHashTable) targets =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct reader reader = { elf, machine_of(elf), resolvers, targets };
	GElf_Shdr header;

	if (!reader.machine)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    (header.sh_flags & SHF_ALLOC))
			read_relocations(&reader, section, &header);
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && holds_stubs(elf, &header))
			read_stubs(&reader, section, &header, table);
	}
	return true;
}
