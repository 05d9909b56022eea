// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_restore.h"

#include <dwarf.h>
#include <elf.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 512

struct copy {
	int fd;
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	uint64_t bias; /* what the loader added to addresses */
	GArray *sections;
	GString *names;
};

static const Elf64_Phdr *segment_at(const struct copy *copy, uint64_t address)
{
	for (unsigned int i = 0; i < copy->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &copy->segments[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

static bool read_at(const struct copy *copy, uint64_t address, void *data, size_t size)
{
	const Elf64_Phdr *segment = segment_at(copy, address);

	return segment &&
	       pread(copy->fd, data, size,
		     (off_t)(segment->p_offset + (address - segment->p_vaddr))) == (ssize_t)size;
}

/* Cuts it off where its segment ends. Returns its index, or 0 if it lies in none. */
static unsigned int add_section(struct copy *copy, const char *name, Elf64_Shdr section)
{
	const Elf64_Phdr *segment = segment_at(copy, section.sh_addr);

	if (!segment)
		return 0;

	uint64_t within = section.sh_addr - segment->p_vaddr;

	section.sh_name = copy->names->len;
	section.sh_flags |= SHF_ALLOC;
	section.sh_offset = segment->p_offset + within;
	section.sh_size = MIN(section.sh_size, segment->p_filesz - within);
	g_string_append_len(copy->names, name, (gssize)strlen(name) + 1);
	g_array_append_val(copy->sections, section);
	return copy->sections->len - 1;
}

/* Nothing states it, but the last chain of the hash table ends at the last symbol. */
static uint32_t count_by_gnu_hash(const struct copy *copy, uint64_t address)
{
	struct {
		uint32_t nr_buckets, first_symbol, nr_filter_words, shift;
	} head;
	uint32_t last = 0, word;

	if (!read_at(copy, address, &head, sizeof(head)))
		return 0;
	address += sizeof(head) + head.nr_filter_words * sizeof(uint64_t);
	for (uint32_t i = 0; i < head.nr_buckets; i++, address += sizeof(word)) {
		if (!read_at(copy, address, &word, sizeof(word)))
			return 0;
		last = MAX(last, word);
	}
	if (last < head.first_symbol)
		return head.first_symbol;
	while (read_at(copy, address + (last - head.first_symbol) * sizeof(word), &word,
		       sizeof(word))) {
		last++;
		if (word & 1)
			return last;
	}
	return 0;
}

static void add_symbols(struct copy *copy, const Elf64_Phdr *dynamic)
{
	Elf64_Shdr strings = { .sh_type = SHT_STRTAB };
	Elf64_Shdr symbols = { .sh_type = SHT_DYNSYM,
			       .sh_info = 1,
			       .sh_entsize = sizeof(Elf64_Sym) };
	uint32_t count = 0;
	Elf64_Dyn entry;

	for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES; i++) {
		if (!read_at(copy, dynamic->p_vaddr + i * sizeof(entry), &entry, sizeof(entry)) ||
		    entry.d_tag == DT_NULL)
			break;

		/* glibc relocates these in place, and musl does not. */
		uint64_t value = entry.d_un.d_val;
		uint64_t address =
			segment_at(copy, value - copy->bias) ? value - copy->bias : value;

		if (entry.d_tag == DT_SYMTAB)
			symbols.sh_addr = address;
		else if (entry.d_tag == DT_STRTAB)
			strings.sh_addr = address;
		else if (entry.d_tag == DT_STRSZ)
			strings.sh_size = value;
		else if (entry.d_tag == DT_GNU_HASH)
			count = count_by_gnu_hash(copy, address);
		else if (entry.d_tag == DT_HASH)
			read_at(copy, address + sizeof(count), &count, sizeof(count));
	}
	symbols.sh_size = count * sizeof(Elf64_Sym);
	symbols.sh_link = add_section(copy, ".dynstr", strings);
	if (symbols.sh_link)
		add_section(copy, ".dynsym", symbols);
}

static void add_unwind_table(struct copy *copy, const Elf64_Phdr *index)
{
	struct {
		uint8_t version, encoding, other_encodings[2];
		int32_t distance;
	} head;

	if (read_at(copy, index->p_vaddr, &head, sizeof(head)) &&
	    head.encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		add_section(copy, ".eh_frame",
			    (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
					  .sh_addr = index->p_vaddr + 4 + head.distance,
					  .sh_size = UINT64_MAX });
}

static bool is_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

static void add_segment(struct copy *copy, const Elf64_Phdr *segment)
{
	Elf64_Shdr section = { .sh_addr = segment->p_vaddr, .sh_size = segment->p_filesz };

	if (is_code(segment)) {
		section.sh_type = SHT_PROGBITS;
		section.sh_flags = SHF_EXECINSTR;
		add_section(copy, ".text", section);
	} else if (segment->p_type == PT_NOTE) {
		section.sh_type = SHT_NOTE;
		section.sh_addralign = segment->p_align;
		add_section(copy, ".note", section);
	} else if (segment->p_type == PT_DYNAMIC) {
		add_symbols(copy, segment);
	} else if (segment->p_type == PT_GNU_EH_FRAME) {
		add_unwind_table(copy, segment);
	}
}

static GString *encode(struct copy *copy)
{
	Elf64_Shdr names = { .sh_type = SHT_STRTAB, .sh_size = copy->names->len };
	GString *out = g_string_new(NULL);

	copy->header.e_shoff = lseek(copy->fd, 0, SEEK_END);
	copy->header.e_shentsize = sizeof(names);
	copy->header.e_shstrndx = copy->sections->len;
	copy->header.e_shnum = copy->sections->len + 1;
	names.sh_offset = copy->header.e_shoff + copy->header.e_shnum * sizeof(names);
	g_array_append_val(copy->sections, names);
	g_string_append_len(out, (const char *)&copy->header, sizeof(copy->header));
	g_string_append_len(out, copy->sections->data,
			    (gssize)(copy->sections->len * sizeof(names)));
	return g_string_append_len(out, copy->names->str, (gssize)copy->names->len);
}

static bool read_headers(struct copy *copy)
{
	const Elf64_Ehdr *header = &copy->header;

	return pread(copy->fd, &copy->header, sizeof(*header), 0) == sizeof(*header) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phnum <= MAX_SEGMENTS &&
	       pread(copy->fd, copy->segments, sizeof(copy->segments), (off_t)header->e_phoff) > 0;
}

GString *op_elf_restore(int fd, uint64_t address, uint64_t file_offset)
{
	g_autoptr(GArray) sections = g_array_new(false, true, sizeof(Elf64_Shdr));
	g_autoptr(GString) names = g_string_new_len("", 1);
	struct copy copy = { .fd = fd, .sections = sections, .names = names };

	if (!read_headers(&copy))
		return NULL;
	for (unsigned int i = copy.header.e_phnum; i--;) {
		const Elf64_Phdr *segment = &copy.segments[i];

		if (is_code(segment) && file_offset < segment->p_offset + segment->p_filesz)
			copy.bias = address - file_offset - (segment->p_vaddr - segment->p_offset);
	}
	g_array_set_size(sections, 1);
	for (unsigned int i = 0; i < copy.header.e_phnum; i++)
		add_segment(&copy, &copy.segments[i]);
	return encode(&copy);
}
