// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/replay/trace_binary.h"

#include <elf.h>
#include <string.h>

#define BASE 0x400000
#define TEXT_OFFSET 0x1000
#define FUNCTION_SIZE 16

#ifdef __aarch64__
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_X86_64
#endif

enum section {
	TEXT = 1,
	NOTE,
	SYMBOLS,
	STRINGS,
	NR_SECTIONS
};

struct build_id_note {
	Elf64_Nhdr header;
	char owner[4];
	uint8_t id[OP_MAX_BUILD_ID];
};

struct file_head {
	Elf64_Ehdr header;
	Elf64_Phdr segments[2];
	Elf64_Shdr sections[NR_SECTIONS];
	struct build_id_note note;
};

uint64_t trace_binary_address(unsigned int function)
{
	return BASE + TEXT_OFFSET + (uint64_t)function * FUNCTION_SIZE;
}

static uint32_t add_string(GString *strings, const char *text)
{
	uint32_t offset = strings->len;

	g_string_append_len(strings, text, (gssize)strlen(text) + 1);
	return offset;
}

static void add_symbols(GString *file, GString *strings, const GPtrArray *functions)
{
	Elf64_Sym symbol = { 0 };

	g_string_append_len(file, (char *)&symbol, sizeof(symbol));
	for (unsigned int i = 0; i < functions->len; i++) {
		symbol = (Elf64_Sym){
			.st_name = add_string(strings, functions->pdata[i]),
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = TEXT,
			.st_value = trace_binary_address(i),
			.st_size = FUNCTION_SIZE,
		};
		g_string_append_len(file, (char *)&symbol, sizeof(symbol));
	}
}

static void describe(struct file_head *head, GString *strings, size_t text_end, size_t symbols_end)
{
	size_t note = offsetof(struct file_head, note);

	head->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = MACHINE,
		.e_version = EV_CURRENT,
		.e_phoff = offsetof(struct file_head, segments),
		.e_shoff = offsetof(struct file_head, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = G_N_ELEMENTS(head->segments),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = NR_SECTIONS,
		.e_shstrndx = STRINGS,
	};
	head->segments[0] = (Elf64_Phdr){ PT_LOAD, PF_R | PF_X, 0,	  BASE,
					  BASE,	   text_end,	text_end, TEXT_OFFSET };
	head->segments[1] = (Elf64_Phdr){ PT_NOTE,
					  PF_R,
					  note,
					  BASE + note,
					  BASE + note,
					  sizeof(head->note),
					  sizeof(head->note),
					  4 };
	head->sections[TEXT] = (Elf64_Shdr){ add_string(strings, ".text"),
					     SHT_PROGBITS,
					     SHF_ALLOC | SHF_EXECINSTR,
					     BASE + TEXT_OFFSET,
					     TEXT_OFFSET,
					     text_end - TEXT_OFFSET,
					     0,
					     0,
					     1,
					     0 };
	head->sections[NOTE] = (Elf64_Shdr){ add_string(strings, ".note.gnu.build-id"),
					     SHT_NOTE,
					     SHF_ALLOC,
					     BASE + note,
					     note,
					     sizeof(head->note),
					     0,
					     0,
					     4,
					     0 };
	head->sections[SYMBOLS] =
		(Elf64_Shdr){ add_string(strings, ".symtab"), SHT_SYMTAB, 0, 0, text_end,
			      symbols_end - text_end,	      STRINGS,	  1, 8, sizeof(Elf64_Sym) };
	head->sections[STRINGS] = (Elf64_Shdr){
		add_string(strings, ".strtab"), SHT_STRTAB, 0, 0, symbols_end, 0, 0, 0, 1, 0
	};
	head->sections[STRINGS].sh_size = strings->len;
}

/* Traces with the same functions get the same build id, so that their sessions can be compared. */
static void identify(struct build_id_note *note, const GString *strings)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
	gsize size = sizeof(note->id);

	*note = (struct build_id_note){ { sizeof(note->owner), size, NT_GNU_BUILD_ID },
					"GNU",
					{ 0 } };
	g_checksum_update(checksum, (const guchar *)strings->str, (gssize)strings->len);
	g_checksum_get_digest(checksum, note->id, &size);
}

bool trace_binary_write(const trace *source, const char *path, struct op_mapping *mapping,
			GError **error)
{
	size_t text_end = trace_binary_address(source->functions->len) - BASE;
	g_autoptr(GString) file = g_string_set_size(g_string_new(NULL), text_end);
	g_autoptr(GString) strings = g_string_new_len("", 1);
	struct file_head head = { 0 };

	memset(file->str, 0, text_end);
	add_symbols(file, strings, source->functions);
	describe(&head, strings, text_end, file->len);
	identify(&head.note, strings);
	g_string_append_len(file, strings->str, (gssize)strings->len);
	memcpy(file->str, &head, sizeof(head));

	*mapping = (struct op_mapping){
		.start = BASE,
		.length = text_end,
		.build_id_size = sizeof(head.note.id),
		.path = (char *)path,
	};
	memcpy(mapping->build_id, head.note.id, sizeof(head.note.id));
	return g_file_set_contents_full(path, file->str, (gssize)file->len,
					G_FILE_SET_CONTENTS_NONE, 0644, error);
}
