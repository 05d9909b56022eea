// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/report_steps.h"

#include "libop/base/util.h"
#include "libop/store/session.h"
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"

#include <jansson.h>
#include <unistd.h>

#define MAX_EVENTS_IN_ERROR 4

/* GLib's own way is a line about its source code, and a core dump. */
static void explain_lack_of_memory(const char *domain, GLogLevelFlags level, const char *message,
				   void *program)
{
	if (level & G_LOG_LEVEL_ERROR && strstr(message, "failed to allocate")) {
		fprintf(stderr,
			"%s error: out of memory; raise ulimit -v, or select less with time: or event:\n",
			(char *)program);
		_exit(EXIT_FAILURE);
	}
	g_log_default_handler(domain, level, message, NULL);
}

void report_watch_memory(const char *program)
{
	g_log_set_default_handler(explain_lack_of_memory, (void *)program);
	/* Jansson would carry on without the value, and the report would lack it. */
	json_set_alloc_funcs(g_malloc, g_free);
}

int report_failure(const char *program, const GError *error)
{
	g_autofree char *message = op_printable(error->message);

	put_wrapped_from(stderr, fprintf(stderr, "%s error:", program), message,
			 terminal_width(stderr));
	return EXIT_FAILURE;
}

char **report_dirs(const GPtrArray *given)
{
	g_autofree char *dir = op_session_dir_default();

	return g_strdupv(given ? (char **)given->pdata : (char *[]){ dir, NULL });
}

bool report_check_has_samples(const table *t, char *const *dirs, GError **error)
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
	op_fail(error, OP_ERROR_INPUT,
		"no samples in %s, only counts (%s); see opreport --summary, "
		"or record for longer or with a smaller count",
		dirs[1] ? "these sessions" : dirs[0], totals->str);
	return op_profile_blame_damage(t->profile, error);
}

void report_say_which_dir(FILE *notes, const char *dir)
{
	g_autofree char *safe = op_printable(dir);

	fprintf(notes, "Using %s/samples/ for samples directory.\n", safe);
}
