// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/kallsyms.h"

#include "libop/base/util.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAME_CHUNK_SIZE 65536

struct line {
	uint64_t address;
	const char *name;  /* NULL unless it is text */
	const char *owner; /* interned; NULL for the kernel itself */
};

struct listing {
	GArray *lines;
	GStringChunk *names;
	uint64_t text_start, text_end;
};

/* "ADDRESS TYPE NAME", and for a module "\t[OWNER]". */
static void parse_line(struct listing *listing, char *text)
{
	char *rest;
	struct line line = { .address = strtoull(text, &rest, 16) };

	if (!line.address || strlen(rest) < strlen(" T x"))
		return;

	char *name = rest + strlen(" T ");
	char *owner = strstr(name, "\t[");

	if (owner) {
		owner += strlen("\t[");
		owner[strcspn(owner, "]")] = '\0';
		line.owner = g_intern_string(owner);
	}
	name[strcspn(name, "\t\n")] = '\0';
	if (!owner && !strcmp(name, "_stext"))
		listing->text_start = line.address;
	if (!owner && !strcmp(name, "_etext"))
		listing->text_end = line.address;
	if (strchr("TtWw", rest[1]))
		line.name = g_string_chunk_insert(listing->names, name);
	g_array_append_val(listing->lines, line);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return OP_COMPARE(a->address, b->address);
}

/*
 * The list has no sizes. A function reaches to the next of its image; the last is known to own only
 * the rest of its page, since what follows may be anybody's.
 */
static uint64_t end_of(const struct listing *listing, guint index)
{
	const struct line *line = &g_array_index(listing->lines, struct line, index);
	uint64_t page_end = (line->address | (getpagesize() - 1)) + 1;

	while (++index < listing->lines->len) {
		const struct line *next = &g_array_index(listing->lines, struct line, index);

		if (next->address == line->address)
			continue;
		if (!line->owner || (next->name && next->owner == line->owner))
			return next->address;
		return MIN(next->address, page_end);
	}
	return page_end;
}

/* Fails for owners that are no module, such as "bpf". */
static bool find_extent(const char *modules, const char *name, uint64_t *start, uint64_t *end)
{
	g_autofree char *prefix = g_strdup_printf("\n%s ", name);
	const char *entry = strstr(modules, prefix);
	char *rest;

	if (!entry)
		return false;

	uint64_t size = strtoull(entry + strlen(prefix), &rest, 10);

	*start = strtoull(rest, NULL, 16);
	*end = *start + size;
	return *start;
}

/* The linker's marks, such as __sched_text_start, give way to a function at the same address. */
static enum op_binding binding_of(const char *name)
{
	bool is_mark = g_str_has_suffix(name, "text") || strstr(name, "_text_start") ||
		       strstr(name, "_text_end");

	return is_mark && name[0] == '_' ? OP_BINDING_LOCAL : OP_BINDING_GLOBAL;
}

/* Takes the lines from @first on that have its owner; returns the index after them. */
static guint add_text(GArray *texts, const struct listing *listing, guint first,
		      const char *modules)
{
	const struct line *lines = &g_array_index(listing->lines, struct line, 0);
	const char *owner = lines[first].owner;
	struct op_kernel_text text = { .start = listing->text_start };
	g_autoptr(op_symbol_table) symbols = op_symbol_table_new();
	uint64_t limit = listing->text_end;
	bool known = owner ? find_extent(modules, owner, &text.start, &limit) : text.start;
	guint i;

	for (i = first; i < listing->lines->len && lines[i].owner == owner; i++) {
		uint64_t address = lines[i].address, offset = address - text.start;

		if (!known || !lines[i].name || address < text.start || address >= limit)
			continue;
		text.end = MIN(end_of(listing, i), limit);
		op_symbol_table_add(symbols,
				    &(struct op_symbol){ .offset = offset,
							 .size = text.end - address,
							 .address = offset,
							 .name = lines[i].name },
				    binding_of(lines[i].name));
	}
	if (text.end) {
		op_symbol_table_seal(symbols);
		text.module = g_strdup(owner);
		text.symbols = g_steal_pointer(&symbols);
		g_array_append_val(texts, text);
	}
	return i;
}

static void clear_text(void *data)
{
	struct op_kernel_text *text = data;

	g_free(text->module);
	op_symbol_table_unref(text->symbols);
}

GArray *op_kallsyms_read(const char *path, const char *modules)
{
	GArray *texts = g_array_new(false, false, sizeof(struct op_kernel_text));
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
	g_autoptr(GStringChunk) names = g_string_chunk_new(NAME_CHUNK_SIZE);
	struct listing listing = { .lines = lines, .names = names };
	FILE *file = fopen(path, "re");
	g_autofree char *text = NULL;
	size_t size = 0;

	g_array_set_clear_func(texts, clear_text);
	if (!file)
		return texts;
	while (getline(&text, &size, file) > 0)
		parse_line(&listing, text);
	fclose(file);
	g_array_sort(lines, compare_lines);
	for (guint i = 0; i < lines->len;)
		i = add_text(texts, &listing, i, modules);
	return texts;
}

GHashTable *op_kallsyms_bpf_names(const char *path)
{
	GHashTable *names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	FILE *file = fopen(path, "re");
	g_autofree char *text = NULL;
	size_t size = 0;

	if (!file)
		return names;
	while (getline(&text, &size, file) > 0) {
		const char *name = strstr(text, " bpf_prog_");

		if (!name || !g_str_has_suffix(name, "\t[bpf]\n"))
			continue;

		uint64_t address = strtoull(text, NULL, 16);

		g_hash_table_insert(names, g_memdup2(&address, sizeof(address)),
				    g_strndup(name + 1, strcspn(name + 1, "\t")));
	}
	fclose(file);
	return names;
}

static size_t padded(uint32_t size)
{
	return ((size_t)size + 3) & ~(size_t)3;
}

char *op_kernel_build_id(const char *module)
{
	g_autofree char *path =
		module ? g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", module)
		       : g_strdup("/sys/kernel/notes");
	g_autofree char *notes = NULL;
	size_t size = 0;
	Elf32_Nhdr note; /* the same for both word sizes */

	g_file_get_contents(path, &notes, &size, NULL);
	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		size_t name = at + sizeof(note), id = name + padded(note.n_namesz);

		at = id + padded(note.n_descsz);
		if (at > size || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof("GNU") ||
		    memcmp(notes + name, "GNU", sizeof("GNU")) != 0)
			continue;
		return op_build_id_text((const uint8_t *)notes + id, note.n_descsz);
	}
	return g_strdup("");
}

char *op_kallsyms_modules(const char *path)
{
	enum {
		NAME,
		SIZE,
		USERS,
		DEPENDANTS,
		STATE,
		ADDRESS,
		NR_FIELDS
	};
	g_autofree char *text = op_read_text("%s", path);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 0);
	GString *modules = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", 0);

		if (g_strv_length(fields) >= NR_FIELDS)
			g_string_append_printf(modules, "\n%s %s %s %s", fields[NAME], fields[SIZE],
					       fields[ADDRESS], fields[STATE]);
	}
	return g_string_free(modules, false);
}
