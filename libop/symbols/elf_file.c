// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_file.h"

#include "libop/model/record.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

bool op_elf_is_intact(bfd *file)
{
	return bfd_check_format(file, bfd_object) &&
	       bfd_get_flavour(file) == bfd_target_elf_flavour;
}

bfd *op_elf_open(int fd, GError **error)
{
	bfd_init();
	/* libbfd takes it for granted that a file it has not read yet is at its start. */
	lseek(fd, 0, SEEK_SET);

	g_autoptr(bfd) file = bfd_fdopenr("", NULL, dup(fd));

	if (file)
		file->flags |= BFD_DECOMPRESS;
	if (file && op_elf_is_intact(file))
		return g_steal_pointer(&file);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "it is not an intact ELF file");
	return NULL;
}

char *op_elf_build_id(const bfd *file)
{
	const struct bfd_build_id *id = file->build_id;

	return id ? op_build_id_text(id->data, id->size) : g_strdup("");
}

/* The section holds a file name, padding and that file's CRC-32. */
char *op_elf_debug_link(bfd *file, uint32_t *crc)
{
	asection *section = bfd_get_section_by_name(file, ".gnu_debuglink");
	g_autofree bfd_byte *contents = NULL;

	if (!section || section->size <= sizeof(*crc) ||
	    !bfd_malloc_and_get_section(file, section, &contents))
		return NULL;
	*crc = bfd_get_32(file, contents + section->size - sizeof(*crc));
	return g_strndup((const char *)contents, section->size - sizeof(*crc));
}

static uint32_t checksum(int fd)
{
	unsigned char buffer[65536];
	uint32_t crc = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, buffer, sizeof(buffer), at)) > 0; at += size)
		crc = crc32(crc, buffer, size);
	return crc;
}

bool op_elf_is_debug_file_of(bfd *file, const bfd *candidate, int candidate_fd)
{
	uint32_t crc;
	g_autofree char *link = op_elf_debug_link(file, &crc);
	g_autofree char *wanted = op_elf_build_id(file);
	g_autofree char *found = op_elf_build_id(candidate);

	return *wanted ? !strcmp(wanted, found) : link && checksum(candidate_fd) == crc;
}

struct op_elf_symbols op_elf_read_symbols(bfd *file, bool dynamic)
{
	long size = dynamic ? bfd_get_dynamic_symtab_upper_bound(file)
			    : bfd_get_symtab_upper_bound(file);
	asymbol **all = size > 0 ? bfd_alloc(file, size) : NULL;
	long count = 0;

	if (all)
		count = dynamic ? bfd_canonicalize_dynamic_symtab(file, all)
				: bfd_canonicalize_symtab(file, all);
	return (struct op_elf_symbols){ all, MAX(count, 0) };
}

/* libbfd keeps the ELF symbol behind the generic one, and installs no header that reaches it. */
struct elf_symbol_head {
	asymbol generic;
	bfd_vma st_value, st_size;
};

uint64_t op_elf_symbol_size(const asymbol *symbol)
{
	return ((const struct elf_symbol_head *)symbol)->st_size;
}

/* It is there only for programs that were linked long ago, as cfree() is beside free(). */
static bool is_old_version(const asymbol *symbol)
{
	bool hidden = false;

	if (symbol->flags & BSF_DYNAMIC)
		bfd_get_symbol_version_string(symbol->the_bfd, (asymbol *)symbol, false, &hidden);
	return hidden;
}

enum op_binding op_elf_binding(const asymbol *symbol)
{
	if (symbol->flags & BSF_LOCAL)
		return OP_BINDING_LOCAL;
	return (symbol->flags & BSF_WEAK) || is_old_version(symbol) ? OP_BINDING_WEAK
								    : OP_BINDING_GLOBAL;
}
