// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/query.h"

#include <string.h>

#define MAX_SECONDS 3600

/* A recorder writes about once a second, so what is older than this can be read without a dump. */
#define SETTLING_SECONDS 2

/* All before the first tag have a meaning of their own. */
enum {
	VIEW,
	SECONDS,
	MAX_SERIES,
	TIME,
	IMAGE,
	FIRST_TAG = TIME
};

static const char *const parameters[] = {
	"view", "seconds", "max-series", "time",   "image", "event",   "comm",
	"tgid", "tid",	   "cpu",	 "cgroup", "phase", "session", NULL,
};

#define NR_PARAMETERS (G_N_ELEMENTS(parameters) - 1)

static const struct {
	const char *name, *option;
} views[] = {
	{ "symbols", "--symbols" },   { "images", NULL },	{ "summary", "--summary" },
	{ "timeline", "--timeline" }, { "phases", "--phases" }, { "process", "--by=process" },
	{ "thread", "--by=thread" },  { "cpu", "--by=cpu" },	{ "cgroup", "--by=cgroup" },
};

static bool take_parameter(const char **values, const char *word, GError **error)
{
	size_t length = strcspn(word, "=");
	g_autofree char *name = g_strndup(word, length);

	for (size_t i = 0; i < NR_PARAMETERS; i++) {
		if (!g_str_equal(name, parameters[i]))
			continue;
		if (values[i])
			return op_fail(error, OP_ERROR_INPUT,
				       "the parameter \"%s\" is given twice; give it once", name);
		if (word[length] && word[length + 1])
			values[i] = word + length + 1;
		return true;
	}

	g_autofree char *known = g_strjoinv(", ", (char **)parameters);

	return op_fail(error, OP_ERROR_INPUT, "unknown parameter \"%s\"; use %s", name, known);
}

static bool add_view(GPtrArray *argv, const char *name, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		if (g_str_equal(name, views[i].name)) {
			if (views[i].option)
				g_ptr_array_add(argv, g_strdup(views[i].option));
			return true;
		}
		g_string_append_printf(known, "%s%s", i ? ", " : "", views[i].name);
	}
	return op_fail(error, OP_ERROR_INPUT, "unknown view \"%s\"; use one of %s", name,
		       known->str);
}

static bool add_latest(GPtrArray *argv, const char *text, GError **error)
{
	guint64 seconds;

	if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_SECONDS, &seconds, NULL))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad seconds \"%s\"; give a number from 1 to %d, or use time=", text,
			       MAX_SECONDS);
	g_ptr_array_add(argv, g_strdup_printf("time:now-%ds..now-%ds",
					      (int)seconds + SETTLING_SECONDS, SETTLING_SECONDS));
	return true;
}

static bool add_selection(GPtrArray *argv, const char *const *values, const char *usual_seconds,
			  GError **error)
{
	const char *seconds = values[SECONDS] ?: usual_seconds;

	for (size_t i = FIRST_TAG; i < NR_PARAMETERS; i++)
		if (values[i])
			g_ptr_array_add(argv, g_strconcat(parameters[i], ":", values[i], NULL));
	/* A path would be looked up, to resolve its links. */
	if (values[IMAGE] && strchr(values[IMAGE], '/'))
		return op_fail(error, OP_ERROR_INPUT,
			       "image takes no path; give the file's name, or a glob");
	if (values[TIME] && values[SECONDS])
		return op_fail(error, OP_ERROR_INPUT,
			       "time and seconds each choose a window; give one of them");
	return values[TIME] || !seconds || add_latest(argv, seconds, error);
}

char **query_to_arguments(const char *const *query, const struct query_defaults *defaults,
			  GError **error)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
	const char *values[NR_PARAMETERS] = { 0 };

	for (; *query; query++)
		if (!take_parameter(values, *query, error))
			return NULL;

	const char *view = values[VIEW] ?: defaults->view;

	if (view && !defaults->view) {
		op_fail(error, OP_ERROR_INPUT,
			"%s has one view only; leave out view=", defaults->format);
		return NULL;
	}
	g_ptr_array_add(argv, g_strdup("opreport"));
	g_ptr_array_add(argv, g_strconcat("--session-dir=", defaults->dir, NULL));
	g_ptr_array_add(argv, g_strconcat("--format=", defaults->format, NULL));
	if (values[MAX_SERIES])
		g_ptr_array_add(argv, g_strconcat("--max-series=", values[MAX_SERIES], NULL));
	if ((view && !add_view(argv, view, error)) ||
	    !add_selection(argv, values, defaults->seconds, error))
		return NULL;
	g_ptr_array_add(argv, NULL);
	return (char **)g_ptr_array_free(g_steal_pointer(&argv), false);
}
