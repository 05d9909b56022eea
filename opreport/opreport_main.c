// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: options, then a table, then a format. */
#include "libop/util.h"
#include "opreport/report_options.h"
#include "opreport/report_steps.h"
#include "opreport/warnings.h"

#include <stdlib.h>

static bool write_report(const table *t, const struct report_options *options, GError **error)
{
	FILE *out = options->output ? fopen(options->output, "we") : stdout;

	if (!out)
		return op_fail_errno(error, "cannot create %s", options->output);
	options->format->write(out, t, &options->style);
	return report_close_output(out, options->output ? options->output : "standard output",
				   error);
}

/* The output is opened last, so that a refusal leaves an earlier report as it was. */
static bool report(const struct report_options *options, GError **error)
{
	g_autofree char *dir = options->dir ? g_strdup(options->dir) : report_default_dir();
	struct table_query query = {
		.dir = dir,
		.selection = options->selection,
		.metrics = options->metrics,
		.symbols = options->style.kind == REPORT_SYMBOLS,
		.demangling = options->demangling,
	};
	g_autoptr(table) t = table_load(&query, error);

	if (!t || (options->format->needs_samples && !report_check_has_samples(t, dir, error)))
		return false;
	if (!options->dir)
		report_say_which_dir(dir);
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
		ok = report_close_output(stdout, "standard output", &error);
	else if (ok)
		ok = report(&options, &error);
	report_options_clear(&options);
	if (ok)
		return EXIT_SUCCESS;

	g_autofree char *message = op_printable(error->message);

	fprintf(stderr, "opreport error: %s\n", message);
	return EXIT_FAILURE;
}
