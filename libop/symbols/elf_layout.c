// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/elf_layout.h"

#include <gelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

bool op_elf_has_code(const bfd *file)
{
	for (const asection *section = file->sections; section; section = section->next)
		if ((section->flags & SEC_CODE) && (section->flags & SEC_HAS_CONTENTS))
			return true;
	return false;
}

static GArray *read_segments(int fd)
{
	GArray *segments = g_array_new(false, false, sizeof(GElf_Phdr));
	GElf_Phdr segment;

	elf_version(EV_CURRENT);

	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(segments, segment);
	return segments;
}

/*
 * A linker puts a segment at the first free offset that is aligned as its address is. GNU's leave
 * no gap in memory before the code; lld and mold leave a page, and start the code within the next.
 * Any other layout is someone's own, and is not guessed at.
 */
static bool infer_offset(const GElf_Phdr *first, const GElf_Phdr *code, uint64_t *offset)
{
	uint64_t end = 0, distance = code->p_vaddr - first->p_vaddr;

	*offset = 0;
	if (first->p_offset)
		return false;
	for (const GElf_Phdr *segment = first; segment <= code; segment++) {
		if ((segment->p_flags & PF_W) || !segment->p_align)
			return false;
		*offset = end + (segment->p_vaddr - end) % segment->p_align;
		end = *offset + segment->p_memsz;
	}
	return distance == *offset ||
	       (distance - *offset == code->p_align && code->p_vaddr % code->p_align);
}

/* Of the one segment of code: its address less its offset. */
static bool find_bias(int fd, struct op_anchor anchor, uint64_t *bias)
{
	g_autoptr(GArray) segments = read_segments(fd);
	const GElf_Phdr *all = (const GElf_Phdr *)segments->data, *code = NULL;
	unsigned int nr_code_segments = 0;

	for (guint i = 0; i < segments->len; i++) {
		if (all[i].p_flags & PF_X) {
			code = &all[i];
			nr_code_segments++;
		}
	}
	if (nr_code_segments != 1)
		return false;
	if (!anchor.address) {
		anchor.address = code->p_vaddr;
		if (!infer_offset(all, code, &anchor.offset))
			return false;
	}
	*bias = anchor.address - anchor.offset;
	return anchor.address - code->p_vaddr < code->p_memsz;
}

bool op_elf_restore_offsets(bfd *file, int fd, struct op_anchor anchor, GError **error)
{
	uint64_t bias;

	if (!find_bias(fd, anchor, &bias))
		return op_fail(
			error, OP_ERROR_INPUT,
			"its debug file alone does not tell where its code lay; name the binary's directory with --image-path");
	for (asection *section = file->sections; section; section = section->next)
		if (section->flags & SEC_CODE)
			section->filepos = (file_ptr)(section->vma - bias);
	return true;
}
