// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: options, then a table, then a format. */
#include "libop/session.h"
#include "opreport/figures.h"
#include "opreport/report_options.h"
#include "opreport/warnings.h"

#include <stdlib.h>

#define MAX_EVENTS_IN_ERROR 4

static char *default_dir(void)
{
	if (g_file_test(OP_COMMAND_DIR, G_FILE_TEST_EXISTS))
		return g_canonicalize_filename(OP_COMMAND_DIR, NULL);
	return g_strdup(OP_DAEMON_DIR);
}

static bool check_has_samples(const table *t, const char *dir, GError **error)
{
	g_autoptr(GString) totals = g_string_new(NULL);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (column_has_samples(&t->columns[i]))
			return true;
	for (unsigned int i = 0; i < MIN(t->nr_columns, MAX_EVENTS_IN_ERROR); i++) {
		g_autofree char *total = format_total(t->columns[i].total);

		g_string_append_printf(totals, "%s%s: %s", i ? ", " : "", t->columns[i].name,
				       total);
	}
	if (t->nr_columns > MAX_EVENTS_IN_ERROR)
		g_string_append_printf(totals, ", and %u more",
				       t->nr_columns - MAX_EVENTS_IN_ERROR);
	return op_fail(error, OP_ERROR_INPUT,
		       "no samples in %s, only counts (%s); see opreport --summary, "
		       "or record for longer or with a smaller count",
		       dir, totals->str);
}

static bool close_output(FILE *out, const char *name, GError **error)
{
	bool failed = ferror(out);

	if (fclose(out) || failed)
		return op_fail_errno(error, "cannot write to %s", name);
	return true;
}

static bool write_report(const table *t, const struct report_options *options, GError **error)
{
	FILE *out = options->output ? fopen(options->output, "we") : stdout;

	if (!out)
		return op_fail_errno(error, "cannot create %s", options->output);
	options->format->write(out, t, &options->style);
	return close_output(out, options->output ? options->output : "standard output", error);
}

static void say_which_dir(const char *dir)
{
	g_autofree char *safe = op_printable(dir);

	fprintf(stderr, "Using %s/samples/ for samples directory.\n", safe);
}

/* The output is opened last, so that a refusal leaves an earlier report as it was. */
static bool report(const struct report_options *options, GError **error)
{
	g_autofree char *dir = options->dir ? g_strdup(options->dir) : default_dir();
	struct table_query query = {
		.dir = dir,
		.selection = options->selection,
		.metrics = options->metrics,
		.symbols = options->style.kind == REPORT_SYMBOLS,
		.demangling = options->demangling,
	};
	g_autoptr(table) t = table_load(&query, error);

	if (!t || (options->format->needs_samples && !check_has_samples(t, dir, error)))
		return false;
	if (!options->dir)
		say_which_dir(dir);
	if (options->style.metrics && !t->metrics->len)
		fputs("No built-in metric fits these events; define one with --metric.\n", stderr);
	/* Before the report: a reader such as head(1) may end us in the middle of it. */
	if (!options->format->holds_warnings)
		warnings_print(stderr, t);
	return write_report(t, options, error);
}

int main(int argc, const char **argv)
{
	struct report_options options = { 0 };
	g_autoptr(GError) error = NULL;
	bool ok = report_options_parse(&options, argc, argv, &error);

	if (ok && options.answered)
		ok = close_output(stdout, "standard output", &error);
	else if (ok)
		ok = report(&options, &error);
	report_options_clear(&options);
	if (ok)
		return EXIT_SUCCESS;

	g_autofree char *message = op_printable(error->message);

	fprintf(stderr, "opreport error: %s\n", message);
	return EXIT_FAILURE;
}
