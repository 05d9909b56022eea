// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/dwarf_file.h"

#include "libop/base/pair_index.h"
#include "libop/model/record.h"
#include "libop/symbols/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_ORIGINS 16 /* ends a cycle of references */

/* Decompressed and, of a module, relocated. */
struct section {
	bfd_byte *bytes;
	size_t size;
	bool is_read;
};

struct op_dwarf_file {
	struct op_dwarf tables;
	bfd *file, *supplement; /* the latter may be NULL */
	int fd;
	struct section sections[OP_NR_DWARF_SECTIONS];
	Dwfl *session; /* once units are needed */
	Dwarf *units, *shared_units;
	GHashTable *directories;	   /* once they are needed, by the offsets of line tables */
	struct op_pair_index source_index; /* of line tables and files' numbers in them */
	GPtrArray *sources;
};

/* Old toolchains mark a compressed section by a "z" in its name. */
static asection *dwarf_section(bfd *file, const char *name)
{
	g_autofree char *plain = g_strconcat(".debug_", name, NULL);
	g_autofree char *compressed = g_strconcat(".zdebug_", name, NULL);

	return bfd_get_section_by_name(file, plain) ?: bfd_get_section_by_name(file, compressed);
}

bool op_dwarf_is_in(bfd *file)
{
	return dwarf_section(file, "line");
}

static struct section read_section(bfd *file, asection *section)
{
	bfd_byte *bytes =
		section ? bfd_simple_get_relocated_section_contents(file, section, NULL, NULL)
			: NULL;

	return (struct section){ bytes, bytes ? section->size : 0, true };
}

static struct op_cursor cursor_of(const struct section *section)
{
	static const uint8_t nothing;
	const uint8_t *start = section->bytes ?: &nothing;

	return (struct op_cursor){ .next = start, .end = start + section->size };
}

/* In DWARF 5, a file and its supplement both have a .debug_sup, with the same checksum. */
static void read_link(bfd *file, bool of_supplement, char **path, char **id)
{
	asection *standard = dwarf_section(file, "sup");
	struct section link =
		read_section(file, standard ?: bfd_get_section_by_name(file, ".gnu_debugaltlink"));
	struct op_cursor in = cursor_of(&link);
	bool is_supplement = standard && op_dwarf_get_fixed(&in, 2) && op_get_byte(&in);
	const char *name = op_get_name(&in);

	in = op_dwarf_take(&in, standard ? op_get_varint(&in) : op_cursor_left(&in));

	bool found = !in.failed && op_cursor_left(&in) && is_supplement == of_supplement;

	*path = g_strdup(found ? name : "");
	*id = found ? op_build_id_text(in.next, op_cursor_left(&in)) : g_strdup("");
	free(link.bytes);
}

void op_dwarf_supplement_of(bfd *file, char **path, char **id)
{
	read_link(file, false, path, id);
}

bool op_dwarf_is_supplement(bfd *file, const char *id)
{
	g_autofree char *build_id = op_elf_build_id(file);
	g_autofree char *path = NULL;
	g_autofree char *checksum = NULL;

	read_link(file, true, &path, &checksum);
	return *id && (!strcmp(id, build_id) || !strcmp(id, checksum));
}

static struct op_cursor get_section(void *context, enum op_dwarf_section which)
{
	static const char *const names[OP_NR_DWARF_SECTIONS] = {
		[OP_DWARF_LINE] = "line",
		[OP_DWARF_LINE_STR] = "line_str",
		[OP_DWARF_STR] = "str",
		[OP_DWARF_SHARED_STR] = "str",
	};
	op_dwarf_file *file = context;
	bfd *holder = which == OP_DWARF_SHARED_STR ? file->supplement : file->file;

	if (holder && !file->sections[which].is_read)
		file->sections[which] = read_section(holder, dwarf_section(holder, names[which]));
	return cursor_of(&file->sections[which]);
}

static void list_directories(op_dwarf_file *file)
{
	Dwarf *units = op_dwarf_file_units(file);
	Dwarf_Attribute attribute;
	Dwarf_Word table;
	Dwarf_Die root;

	file->directories = g_hash_table_new(NULL, NULL);
	for (Dwarf_CU *unit = NULL;
	     units && !dwarf_get_units(units, unit, &unit, NULL, NULL, &root, NULL);) {
		const char *directory =
			op_dwarf_file_text(file, dwarf_attr(&root, DW_AT_comp_dir, &attribute));

		if (directory &&
		    !dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &table))
			g_hash_table_insert(file->directories, GSIZE_TO_POINTER(table),
					    (char *)directory);
	}
}

static const char *get_directory(void *context, uint64_t table)
{
	op_dwarf_file *file = context;

	if (!file->directories)
		list_directories(file);
	return g_hash_table_lookup(file->directories, GSIZE_TO_POINTER(table));
}

static void find_supplement(op_dwarf_file *file, const int *fds, unsigned int nr_fds)
{
	g_autofree char *path = NULL;
	g_autofree char *id = NULL;

	op_dwarf_supplement_of(file->file, &path, &id);
	for (unsigned int i = 0; *id && i < nr_fds; i++) {
		g_autoptr(bfd) candidate = op_elf_open(fds[i], NULL);

		if (candidate && op_dwarf_is_supplement(candidate, id)) {
			file->supplement = g_steal_pointer(&candidate);
			file->shared_units = dwarf_begin(fds[i], DWARF_C_READ);
			return;
		}
	}
}

op_dwarf_file *op_dwarf_file_new(bfd *elf, int fd, const int *others, unsigned int nr_others)
{
	op_dwarf_file *file = g_new(op_dwarf_file, 1);

	*file = (op_dwarf_file){ .tables = { get_section, get_directory, file },
				 .file = elf,
				 .fd = fd,
				 .sources = g_ptr_array_new_with_free_func(g_free) };
	op_pair_index_init(&file->source_index);
	find_supplement(file, others, nr_others);
	return file;
}

void op_dwarf_file_free(op_dwarf_file *file)
{
	g_ptr_array_unref(file->sources);
	op_pair_index_clear(&file->source_index);
	g_clear_pointer(&file->directories, g_hash_table_unref);
	dwarf_end(file->shared_units);
	dwfl_end(file->session);
	for (int i = 0; i < OP_NR_DWARF_SECTIONS; i++)
		free(file->sections[i].bytes);
	g_clear_pointer(&file->supplement, bfd_close);
	g_free(file);
}

const struct op_dwarf *op_dwarf_file_tables(const op_dwarf_file *file)
{
	return &file->tables;
}

static int find_no_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *path, const char *link, GElf_Word checksum, char **found)
{
	return -1;
}

/* Through libdwfl, which relocates a module's. */
Dwarf *op_dwarf_file_units(op_dwarf_file *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_file,
						  .section_address = dwfl_offline_section_address };
	Dwarf_Addr bias;

	if (file->session)
		return file->units;
	file->session = dwfl_begin(&callbacks);

	Dwfl_Module *module = dwfl_report_offline(file->session, "", "", dup(file->fd));

	dwfl_report_end(file->session, NULL, NULL);
	file->units = dwfl_module_getdwarf(module, &bias);
	return file->units;
}

/* libdw has checked that the value starts within its unit, and we are in a sandbox. */
static uint64_t offset_in_supplement(const Dwarf_Attribute *attribute)
{
	uint8_t size = attribute->form == DW_FORM_ref_sup8 ? 8 : 4;
	Dwarf_Die root;

	if (attribute->form != DW_FORM_ref_sup4 && attribute->form != DW_FORM_ref_sup8)
		dwarf_cu_die(attribute->cu, &root, NULL, NULL, NULL, &size, NULL, NULL);
	return op_dwarf_get_fixed(
		&(struct op_cursor){ .next = attribute->valp, .end = attribute->valp + size },
		size);
}

const char *op_dwarf_file_text(op_dwarf_file *file, Dwarf_Attribute *attribute)
{
	if (!attribute ||
	    (attribute->form != DW_FORM_GNU_strp_alt && attribute->form != DW_FORM_strp_sup))
		return dwarf_formstring(attribute);

	struct op_cursor in = get_section(file, OP_DWARF_SHARED_STR);

	op_dwarf_take(&in, offset_in_supplement(attribute));

	const char *text = op_get_name(&in);

	return in.failed ? NULL : text;
}

static bool follow(const op_dwarf_file *file, Dwarf_Attribute *reference, Dwarf_Die *target)
{
	if (reference->form != DW_FORM_GNU_ref_alt && reference->form != DW_FORM_ref_sup4 &&
	    reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, target);
	return dwarf_offdie(file->shared_units, offset_in_supplement(reference), target);
}

Dwarf_Attribute *op_dwarf_file_inherit(op_dwarf_file *file, Dwarf_Die die, unsigned int name,
				       Dwarf_Attribute *result)
{
	for (int i = 0; i < MAX_ORIGINS; i++) {
		if (dwarf_attr(&die, name, result))
			return result;
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, result) &&
		     !dwarf_attr(&die, DW_AT_specification, result)) ||
		    !follow(file, result, &die))
			break;
	}
	return NULL;
}

const char *op_dwarf_file_source(op_dwarf_file *file, Dwarf_Attribute *attribute)
{
	Dwarf_Attribute lines;
	Dwarf_Word table, index;
	Dwarf_Die root;

	if (dwarf_formudata(attribute, &index) || dwarf_cu_getdwarf(attribute->cu) != file->units ||
	    !dwarf_cu_die(attribute->cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &lines), &table))
		return NULL;

	uint32_t number = op_pair_number(&file->source_index, table, index);

	if (number == file->sources->len)
		g_ptr_array_add(file->sources, op_dwarf_source_file(&file->tables, table, index));
	return file->sources->pdata[number];
}
