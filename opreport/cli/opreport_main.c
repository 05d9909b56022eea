// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: options, then a table, then a format. */
#include "opreport/cli/report_options.h"
#include "opreport/cli/report_steps.h"
#include "opreport/format/notes.h"
#include "opreport/text/text.h"

#include <stdlib.h>

#define EXIT_REGRESSION 2

/* Formats for programs are not paged. */
static void greet_terminal(const struct report_options *options, bool paged)
{
	const struct input_options *input = &options->request.input;

	terminal_choose_colour(input->colour);
	if (paged && !options->output && !input->no_pager)
		pager_begin();
}

static bool judge(const prepared_report *r, bool *regressed, GError **error)
{
	struct notes notes;

	notes_open(&notes);

	bool ok = report_judge(r, notes.stream, regressed, error);

	notes_close(&notes);
	return ok;
}

/*
 * Notes come before the report, as a reader such as head(1) may end us in the middle of it. The
 * output is opened late, so that a refusal leaves an earlier report as it was. The verdict is last:
 * if --fail-over cannot judge, the report shows why.
 */
static bool run(const struct report_options *options, bool *regressed, GError **error)
{
	struct notes notes;
	struct output out;

	notes_open(&notes);

	g_autoptr(prepared_report) r = report_prepare(&options->request, notes.stream, error);

	greet_terminal(options, r && options->request.format == &text_format);
	notes_close(&notes);
	if (!r || !output_open(&out, options->output, options->request.format->output,
			       options->readers, error))
		return false;
	report_write(r, out.stream);
	return output_close(&out, error) && judge(r, regressed, error);
}

static bool list_sessions(const struct report_options *options, GError **error)
{
	g_auto(GStrv) dirs = report_dirs(options->request.input.dirs);
	g_autoptr(GPtrArray) sessions = session_list_read(dirs, error);
	struct notes notes;
	struct output out;

	if (!sessions || !output_open(&out, options->output, 0, options->readers, error))
		return false;
	greet_terminal(options, true);
	notes_open(&notes);
	if (!options->request.input.dirs)
		report_say_which_dir(notes.stream, dirs[0]);
	notes_close(&notes);
	options->list_sessions(out.stream, sessions);
	return output_close(&out, error);
}

int main(int argc, const char **argv)
{
	report_watch_memory("opreport");

	struct report_options options = { 0 };
	g_autoptr(GError) error = NULL;
	bool regressed = false;
	bool ok = report_options_parse(&options, argc, argv, &error);

	if (ok && options.answered)
		ok = output_close_stream(stdout, "standard output", &error);
	else if (ok && options.list_sessions)
		ok = list_sessions(&options, &error);
	else if (ok)
		ok = run(&options, &regressed, &error);
	pager_end();
	report_options_clear(&options);
	if (!ok)
		return report_failure("opreport", error);
	return regressed ? EXIT_REGRESSION : EXIT_SUCCESS;
}
