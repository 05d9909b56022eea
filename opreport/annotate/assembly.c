// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Functions as objdump shows them, with samples in the margin. We mix in the source ourselves:
 * objdump -S would know nothing of the search directories, nor warn of an edited file.
 */
#include "libop/base/util.h"
#include "opreport/annotate/objdump.h"
#include "opreport/annotate/text.h"

#include <inttypes.h>
#include <string.h>

struct lister {
	FILE *out;
	annotation *annotation;
	const struct listing_style *style;
	GHashTable *sources; /* by interned name; NULL for one that cannot be read */
	GHashTable *dumps;   /* by op_binary_file */
	const op_binary_file *last_file;
	const char *last_section; /* interned */
};

static void source_free(void *source)
{
	if (source)
		source_file_free(source);
}

static const source_file *source_for(struct lister *lister, const char *name)
{
	void *source;

	if (!g_hash_table_lookup_extended(lister->sources, name, NULL, &source)) {
		source = load_source(lister->annotation, &lister->style->search, name);
		g_hash_table_insert(lister->sources, (void *)name, source);
	}
	return source;
}

static void put_code(struct lister *lister, const cost *c, const char *text)
{
	g_autofree char *safe = printable_code(text, strlen(text));

	put_margin(lister->out, lister->annotation->view, c);
	fprintf(lister->out, "%s\n", safe);
}

static void put_source_line(struct lister *lister, const struct hot_function *hot,
			    const struct op_source_line *where, bool name_file)
{
	const source_file *source = source_for(lister, where->file);
	bool has_line = source && where->line - 1 < source->lines->len;
	const char *doubt = NULL;

	if (source && !has_line)
		doubt = SHORT_SOURCE;
	else if (source && source_is_newer(source, hot->file))
		doubt = STALE_SOURCE;
	if (doubt)
		op_warn(lister->annotation->omissions, "%s %s", source->path, doubt);
	if (name_file || !has_line) {
		put_margin(lister->out, lister->annotation->view, NULL);
		fputs("/* ", lister->out);
		put_in_comment(lister->out, source ? source->path : where->file);
		fprintf(lister->out, ":%u%s%s */\n", where->line, doubt ? "; warning: it " : "",
			doubt ?: "");
	}
	if (has_line)
		put_code(lister, NULL, source->lines->pdata[where->line - 1]);
}

static uint64_t offset_of(const struct hot_function *hot, const struct disassembly_line *line)
{
	return hot->function->offset + (line->address - hot->start.address);
}

/* The source line for each line of @code, or NULL without --source. */
static struct op_source_line *find_lines(struct lister *lister, const struct hot_function *hot,
					 const GArray *code)
{
	if (!lister->style->source)
		return NULL;

	g_autofree struct op_place *places = g_new(struct op_place, code->len);
	g_autofree struct op_source_line *found = g_new(struct op_source_line, code->len);
	g_autoptr(GError) error = NULL;

	for (unsigned int i = 0; i < code->len; i++) {
		const struct disassembly_line *line =
			&g_array_index(code, struct disassembly_line, i);

		places[i] =
			(struct op_place){ hot->function,
					   .offset = line->is_instruction ? offset_of(hot, line)
									  : hot->function->offset };
	}
	if (op_source_lines_find(lister->annotation->finder, hot->file, places, code->len, found,
				 &error))
		return g_steal_pointer(&found);
	op_warn(lister->annotation->omissions, "%s: %s", hot->file->path, error->message);
	return NULL;
}

static void put_headings(struct lister *lister, const struct hot_function *hot,
			 const struct disassembly *code)
{
	g_autofree char *path = op_printable(hot->file->path);
	g_autofree char *format = op_printable(code->format);
	g_autofree char *section = op_printable(code->section);
	FILE *out = lister->out;

	if (!lister->last_file)
		put_preamble(out, lister->annotation->view, lister->style);
	if (hot->file != lister->last_file)
		fprintf(out, "\n%s:     file format %s\n\n", path, format);
	if (hot->file != lister->last_file || !g_str_equal(section, lister->last_section))
		fprintf(out, "\nDisassembly of section %s:\n", section);
	lister->last_file = hot->file;
	lister->last_section = g_intern_string(section);

	fprintf(out, "\n%0*" PRIx64 " <%s>:", g_str_has_prefix(format, "elf32") ? 8 : 16,
		hot->start.address, hot->name);
	put_function_total(out, lister->annotation->view, hot);
	fputc('\n', out);
}

/* Samples at addresses where objdump starts no instruction are shown, rather than dropped. */
static void put_strays(struct lister *lister, const struct hot_function *hot, GHashTable *placed)
{
	const struct spot *spot;
	GHashTableIter iter;
	cost *strays = NULL;

	g_hash_table_iter_init(&iter, hot->spots);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&spot))
		if (!g_hash_table_contains(placed, spot))
			cost_add(&strays, spot->cost);
	if (!strays)
		return;
	put_code(lister, strays, "/* at none of the instructions above */");
	op_warn(lister->annotation->omissions, "%s: some samples of %s match no instruction shown",
		hot->file->path, hot->name);
	cost_free(strays);
}

/*
 * objdump calls a branch's target after the nearest symbol that it has, which in a stripped binary
 * is some other function. So "ADDRESS <NAME+0xN>" gets our name if it is in @hot, and else none.
 */
static char *with_true_target(const struct hot_function *hot, const char *text)
{
	static GRegex *branch;
	g_autoptr(GMatchInfo) match = NULL;

	if (!branch)
		branch = g_regex_new("^([^<]*[^#][ \t]([0-9a-f]+)) <.*[-+]0x[0-9a-f]+>$",
				     G_REGEX_RAW, 0, NULL);
	if (!g_regex_match(branch, text, 0, &match))
		return g_strdup(text);

	g_autofree char *bare = g_match_info_fetch(match, 1);
	g_autofree char *target = g_match_info_fetch(match, 2);
	uint64_t within = g_ascii_strtoull(target, NULL, 16) - hot->start.address;

	if (within >= hot->function->size)
		return g_steal_pointer(&bare);
	return g_strdup_printf("%s <%s+0x%" PRIx64 ">", bare, hot->name, within);
}

static void put_body(struct lister *lister, const struct hot_function *hot, const GArray *code)
{
	g_autofree struct op_source_line *where = find_lines(lister, hot, code);
	g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
	struct op_source_line shown = { 0 };

	for (unsigned int i = 0; i < code->len; i++) {
		const struct disassembly_line *line =
			&g_array_index(code, struct disassembly_line, i);
		uint64_t offset = offset_of(hot, line);
		struct spot *spot =
			line->is_instruction ? g_hash_table_lookup(hot->spots, &offset) : NULL;

		if (!i && g_str_has_suffix(line->text, ">:"))
			continue; /* objdump's own heading */
		if (where && line->is_instruction && where[i].file &&
		    (where[i].file != shown.file || where[i].line != shown.line)) {
			put_source_line(lister, hot, &where[i], where[i].file != shown.file);
			shown = where[i];
		}

		g_autofree char *text = with_true_target(hot, line->text);

		put_code(lister, spot && g_hash_table_add(placed, spot) ? spot->cost : NULL, text);
	}
	put_strays(lister, hot, placed);
	if (where && !shown.file)
		op_warn(lister->annotation->omissions,
			"%s: some functions have no debug information, and so no source",
			hot->file->path);
}

static bool disassemble(struct lister *lister, const struct hot_function *hot,
			struct disassembly *code, GError **error)
{
	objdump *dump = g_hash_table_lookup(lister->dumps, hot->file);

	if (!hot->function->name)
		return op_fail(error, OP_ERROR_INPUT,
			       "samples outside its known functions cannot be disassembled; "
			       "install its debug file");
	if (!hot->file->has_code)
		return op_fail(error, OP_ERROR_INPUT,
			       "only its debug file is here; name its directory with --image-path");
	if (hot->function->offset && !hot->start.address)
		return op_fail(error, OP_ERROR_INPUT,
			       "some functions lie outside its known sections");
	if (!dump) {
		dump = objdump_new(lister->style->objdump, lister->style->objdump_parameters,
				   hot->file->fd, error);
		if (!dump)
			return false;
		g_hash_table_insert(lister->dumps, (void *)hot->file, dump);
	}
	return objdump_run(dump, hot->start.address, hot->function->size,
			   hot->function->binary->kind == OP_IMAGE_MODULE ? ".text" : NULL, code,
			   error);
}

static void put_function(struct lister *lister, const struct hot_function *hot)
{
	struct disassembly code = { 0 };
	g_autoptr(GError) error = NULL;

	if (disassemble(lister, hot, &code, &error)) {
		put_headings(lister, hot, &code);
		put_body(lister, hot, code.lines);
	} else {
		op_warn(lister->annotation->omissions, "%s: %s", hot->file->path, error->message);
	}
	disassembly_clear(&code);
}

static bool is_wanted(const struct source_search *search, const struct hot_function *hot)
{
	g_autofree char *path = hot->start.file ? source_locate(search, hot->start.file) : NULL;

	return hot->start.file ? source_is_wanted(search, path ?: hot->start.file)
			       : !search->included->len;
}

bool annotate_assembly(FILE *out, annotation *a, const struct listing_style *style)
{
	g_autoptr(GHashTable) sources = g_hash_table_new_full(NULL, NULL, NULL, source_free);
	g_autoptr(GHashTable) dumps =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)objdump_free);
	struct lister lister = { out, a, style, sources, dumps, NULL, "" };

	for (unsigned int i = 0; i < a->functions->len && !ferror(out); i++)
		if (is_wanted(&style->search, a->functions->pdata[i]))
			put_function(&lister, a->functions->pdata[i]);
	return lister.last_file;
}
