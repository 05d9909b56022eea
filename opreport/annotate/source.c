// SPDX-License-Identifier: GPL-2.0-or-later
/* Source files with samples in the margin, on one stream or as copies in a directory. */
#include "libop/base/util.h"
#include "opreport/annotate/text.h"
#include "opreport/format/output.h"

#include <string.h>

struct hot_line {
	cost *cost;
	GSList *functions; /* that start here */
};

struct hot_file {
	const char *name; /* interned: the real path if there is one, else the debug name */
	cost *cost;
	const char *debug_name;
	GTree *lines; /* by number */
	GHashTable *binaries;
};

struct lister {
	annotation *annotation;
	const struct listing_style *style;
	GHashTable *by_name; /* a file can have several, such as a/../x.h and b/../x.h */
	GPtrArray *files;
	GPtrArray *details; /* omissions worth telling only beside a listing */
};

static int compare_numbers(const void *a, const void *b, void *unused)
{
	return OP_COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static void hot_line_free(void *data)
{
	struct hot_line *line = data;

	cost_free(line->cost);
	g_slist_free(line->functions);
	g_free(line);
}

static void hot_file_free(void *data)
{
	struct hot_file *file = data;

	cost_free(file->cost);
	g_tree_unref(file->lines);
	g_hash_table_unref(file->binaries);
	g_free(file);
}

static struct hot_file *file_for(struct lister *lister, const char *name)
{
	struct hot_file *file = g_hash_table_lookup(lister->by_name, name);

	if (file)
		return file;

	g_autofree char *path = source_locate(&lister->style->search, name);
	const char *real = path ? g_intern_string(path) : name;

	file = g_hash_table_lookup(lister->by_name, real);
	if (!file) {
		file = g_new0(struct hot_file, 1);
		file->name = real;
		file->debug_name = name;
		file->lines = g_tree_new_full(compare_numbers, NULL, NULL, hot_line_free);
		file->binaries = g_hash_table_new(NULL, NULL);
		g_ptr_array_add(lister->files, file);
		g_hash_table_insert(lister->by_name, (void *)real, file);
	}
	g_hash_table_insert(lister->by_name, (void *)name, file);
	return file;
}

static struct hot_line *line_for(struct hot_file *file, unsigned int number)
{
	struct hot_line *line = g_tree_lookup(file->lines, GUINT_TO_POINTER(number));

	if (!line) {
		line = g_new0(struct hot_line, 1);
		g_tree_insert(file->lines, GUINT_TO_POINTER(number), line);
	}
	return line;
}

/* Samples that have no line are added to @lineless. */
static void add_function(struct lister *lister, struct hot_function *hot, cost **lineless)
{
	const struct spot *spot;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, hot->spots);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&spot)) {
		if (!spot->where.file) {
			cost_add(lineless, spot->cost);
			continue;
		}

		struct hot_file *file = file_for(lister, spot->where.file);

		cost_add(&file->cost, spot->cost);
		cost_add(&line_for(file, spot->where.line)->cost, spot->cost);
		g_hash_table_add(file->binaries, (void *)hot->file);
	}
	if (hot->start.file) {
		struct hot_line *line =
			line_for(file_for(lister, hot->start.file), hot->start.line);

		line->functions = g_slist_append(line->functions, hot);
	}
}

static void add_binary(struct lister *lister, const op_binary_file *binary)
{
	annotation *a = lister->annotation;
	cost *lineless = NULL;
	bool has_lines = false;

	for (unsigned int i = 0; i < a->functions->len; i++)
		if (((struct hot_function *)a->functions->pdata[i])->file == binary)
			add_function(lister, a->functions->pdata[i], &lineless);
	for (unsigned int i = 0; i < lister->files->len && !has_lines; i++)
		has_lines = g_hash_table_contains(
			((struct hot_file *)lister->files->pdata[i])->binaries, binary);
	if (!has_lines)
		op_warn(a->omissions,
			"%s: no debug information for its samples; "
			"build it with -g, install its debug file, or use --assembly",
			binary->path);
	else if (lineless)
		op_warn(lister->details, "%s: some samples (%.2g%% of %s) have no source line",
			binary->path, cost_leading_percent(a->view, lineless),
			a->view->table->columns[a->view->columns[0]].name);
	cost_free(lineless);
}

static int compare_files(const void *left, const void *right, void *data)
{
	const struct hot_file *a = *(struct hot_file *const *)left;
	const struct hot_file *b = *(struct hot_file *const *)right;

	return OP_COMPARE(cost_leading_percent(data, b->cost), cost_leading_percent(data, a->cost))
		       ?: strcmp(a->name, b->name);
}

static void put_line(FILE *out, const view *v, const struct hot_line *line, const char *text)
{
	put_margin(out, v, line ? line->cost : NULL);
	fputs(text, out);
	for (const GSList *each = line ? line->functions : NULL; each; each = each->next)
		put_function_total(out, v, each->data);
	fputc('\n', out);
}

static GTreeNode *first_past_the_end(const struct hot_file *file, const source_file *source)
{
	return g_tree_upper_bound(file->lines, GUINT_TO_POINTER(source->lines->len));
}

static void put_lines(FILE *out, const view *v, const struct hot_file *file,
		      const source_file *source)
{
	for (unsigned int i = 0; i < source->lines->len; i++)
		put_line(out, v, g_tree_lookup(file->lines, GUINT_TO_POINTER(i + 1)),
			 source->lines->pdata[i]);
	for (GTreeNode *node = first_past_the_end(file, source); node;
	     node = g_tree_node_next(node)) {
		g_autofree char *text = g_strdup_printf("/* line %u, past the end of the file */",
							GPOINTER_TO_UINT(g_tree_node_key(node)));

		put_line(out, v, g_tree_node_value(node), text);
	}
}

/* Why @source may not be what was compiled, or NULL. */
static const char *doubt_about(const struct hot_file *file, const source_file *source)
{
	GHashTableIter iter;
	void *binary;

	if (first_past_the_end(file, source))
		return SHORT_SOURCE;
	g_hash_table_iter_init(&iter, file->binaries);
	while (g_hash_table_iter_next(&iter, &binary, NULL))
		if (source_is_newer(source, binary))
			return STALE_SOURCE;
	return NULL;
}

static void put_file_total(FILE *out, const view *v, const struct hot_file *file, const char *doubt)
{
	fputs("/* \n" FILE_TOTAL_TAG "\"", out);
	put_in_comment(out, file->name);
	fputs("\"\n * \n * ", out);
	put_cost(out, v, file->cost);
	if (doubt)
		fprintf(out, "\n * \n * Warning: this file %s", doubt);
	fputs("\n */\n\n\n", out);
}

/* The comments come last, so that each line keeps its number. */
static bool write_copy(const struct lister *lister, const struct hot_file *file,
		       const source_file *source, const char *doubt, GError **error)
{
	const view *v = lister->annotation->view;
	FILE *out = source_file_create_copy(source, lister->style->output_dir,
					    lister->style->readers, error);

	if (!out)
		return false;
	put_lines(out, v, file, source);
	put_file_total(out, v, file, doubt);
	put_preamble(out, v, lister->style);
	return output_close_stream(out, lister->style->output_dir, error);
}

static bool is_shown(const struct lister *lister, const struct hot_file *file)
{
	return file->cost && source_is_wanted(&lister->style->search, file->name) &&
	       cost_leading_percent(lister->annotation->view, file->cost) >=
		       lister->style->threshold;
}

static bool all_filtered_out(const struct lister *lister)
{
	bool any_sampled = false;

	for (unsigned int i = 0; i < lister->files->len; i++) {
		const struct hot_file *file = lister->files->pdata[i];

		if (is_shown(lister, file))
			return false;
		any_sampled |= file->cost != NULL;
	}
	return any_sampled;
}

static bool write_files(FILE *out, const struct lister *lister, GError **error)
{
	annotation *a = lister->annotation;
	bool any = false;

	for (unsigned int i = 0; i < lister->files->len; i++) {
		const struct hot_file *file = lister->files->pdata[i];
		g_autoptr(source_file) source =
			is_shown(lister, file)
				? load_source(a, &lister->style->search, file->debug_name)
				: NULL;

		if (!source)
			continue;

		const char *doubt = doubt_about(file, source);

		if (doubt)
			op_warn(a->omissions, "%s %s", source->path, doubt);
		if (lister->style->output_dir) {
			if (!write_copy(lister, file, source, doubt, error))
				return false;
		} else {
			if (!any)
				put_preamble(out, a->view, lister->style);
			put_file_total(out, a->view, file, doubt);
			put_lines(out, a->view, file, source);
		}
		any = true;
	}
	return any;
}

bool annotate_source(FILE *out, annotation *a, const struct listing_style *style, GError **error)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(hot_file_free);
	g_autoptr(GPtrArray) details = g_ptr_array_new_with_free_func(g_free);
	struct lister lister = { a, style, by_name, files, details };

	for (unsigned int i = 0; i < a->files->len; i++)
		add_binary(&lister, a->files->pdata[i]);
	g_ptr_array_sort_with_data(files, compare_files, (void *)a->view);
	if (!write_files(out, &lister, error)) {
		if (all_filtered_out(&lister))
			g_ptr_array_insert(a->omissions, 0, g_strdup(ALL_FILTERED_OUT));
		return false;
	}
	g_ptr_array_extend_and_steal(a->omissions, g_steal_pointer(&details));
	return true;
}
