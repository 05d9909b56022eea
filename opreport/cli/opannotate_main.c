// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate: options, then a table with each sample's address, then source or assembly. */
#include "libop/base/util.h"
#include "opreport/annotate/text.h"
#include "opreport/cli/annotate_options.h"
#include "opreport/cli/report_steps.h"
#include "opreport/format/notes.h"
#include "opreport/format/output.h"
#include "opreport/model/warnings.h"

#include <stdlib.h>

#define MAX_REASONS_IN_ERROR 3

static bool fail_empty(const GPtrArray *reasons, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < MIN(reasons->len, MAX_REASONS_IN_ERROR); i++)
		g_string_append_printf(text, "%s%s", i ? ". " : "", (char *)reasons->pdata[i]);
	if (reasons->len > MAX_REASONS_IN_ERROR)
		g_string_append_printf(text, ". And %u more", reasons->len - MAX_REASONS_IN_ERROR);
	return op_fail(error, OP_ERROR_INPUT, "nothing to annotate: %s",
		       reasons->len ? text->str : ALL_FILTERED_OUT);
}

static void say_which_binaries(FILE *notes, const annotation *a)
{
	for (unsigned int i = 0; i < a->files->len; i++) {
		g_autofree char *path = op_printable(((op_binary_file *)a->files->pdata[i])->path);

		fprintf(notes, "Read %s, which is the recorded build.\n", path);
	}
}

static void put_notes(const annotation *a, const struct input_options *input, const char *dir)
{
	struct notes notes;

	notes_open(&notes);
	if (!input->dirs)
		report_say_which_dir(notes.stream, dir);
	if (input->verbose)
		say_which_binaries(notes.stream, a);
	warnings_print_table(notes.stream, a->view->table);
	warnings_print(notes.stream, a->omissions);
	notes_close(&notes);
}

/* The listing is made in memory, as its warnings must come first: head(1) may end us midway. */
static bool write_listing(annotation *a, const struct annotate_options *options, const char *dir,
			  GError **error)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *listing = open_memstream(&text, &size);

	if (!listing)
		return op_fail_errno(error, "cannot start the listing");

	bool any = options->style.assembly ? annotate_assembly(listing, a, &options->style)
					   : annotate_source(listing, a, &options->style, error);

	if (!output_close_stream(listing, "memory", *error ? NULL : error) || *error)
		return false;
	if (!any)
		return fail_empty(a->omissions, error);
	terminal_choose_colour(options->input.colour);
	if (size && !options->input.no_pager)
		pager_begin();
	put_notes(a, &options->input, dir);
	fwrite(text, 1, size, stdout);
	return true;
}

static bool annotate(const struct annotate_options *options, GError **error)
{
	g_autoptr(op_binary_finder) finder = input_options_new_finder(&options->input, error);
	g_auto(GStrv) dirs = report_dirs(options->input.dirs);
	g_autoptr(annotation) a = annotation_new(finder);
	struct table_query query = {
		.dirs = (const char *const *)dirs,
		.selection = options->selection,
		.finder = finder,
		.needs = NEEDS_SYMBOLS,
		.demangling = options->input.demangling,
		.observer = &(struct op_visitor){ .hit = annotation_add_hit, .context = a },
	};
	g_autoptr(table) t = finder ? table_load(&query, error) : NULL;

	if (!t || !report_check_has_samples(t, dirs, error))
		return false;

	/* For source, the threshold is about files, to which small functions add. */
	struct view_options choice = {
		.symbols = true,
		.oprofile_order = true,
		.threshold = options->style.assembly ? options->style.threshold : 0,
	};
	g_autoptr(view) v = view_new(t, &choice);

	annotation_locate(a, v);
	return write_listing(a, options, dirs[0], error);
}

int main(int argc, const char **argv)
{
	report_watch_memory("opannotate");

	struct annotate_options options = { 0 };
	g_autoptr(GError) error = NULL;
	bool ok = annotate_options_parse(&options, argc, argv, &error) &&
		  (options.answered || annotate(&options, &error)) &&
		  output_close_stream(stdout, "standard output", &error);

	pager_end();
	annotate_options_clear(&options);
	return ok ? EXIT_SUCCESS : report_failure("opannotate", error);
}
