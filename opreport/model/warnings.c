// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/warnings.h"

#include "libop/base/time_text.h"
#include "libop/model/waits.h"

#include <string.h>

/* Of the elapsed time, on a CPU. A shorter run is mostly its start-up. */
#define MOSTLY_WAITING 0.33
#define LEAST_NOTABLE_NS (200 * OP_NS_PER_MS)

static void add_each_once(GPtrArray *sentences, const GPtrArray *texts)
{
	for (unsigned int i = 0; i < texts->len; i++) {
		g_autofree char *safe = op_printable(texts->pdata[i]);

		op_warn(sentences, "%s", safe);
	}
}

static int compare_sentences(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *problems_of_binaries(const table *t)
{
	GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < t->images->len; i++) {
		const struct table_row *row = t->images->pdata[i];

		if (row->binary->problem)
			op_warn(problems, "%s: %s", row->image, row->binary->problem);
	}
	g_ptr_array_sort(problems, compare_sentences);
	return problems;
}

GPtrArray *warnings_of_profile(const table *t)
{
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) problems = problems_of_binaries(t);

	if (t->profile->damaged)
		op_warn(warnings, "the recording is incomplete; "
				  "the figures cover only the part that could be read");
	add_each_once(warnings, t->profile->warnings);
	add_each_once(warnings, problems);
	return warnings;
}

GPtrArray *warnings_of_events(const table *t)
{
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		add_each_once(warnings, t->columns[i].total->warnings);
	return warnings;
}

bool warnings_include(const GPtrArray *own, const char *warning)
{
	for (unsigned int i = 0; i < own->len; i++) {
		g_autofree char *safe = op_printable(own->pdata[i]);

		if (g_str_equal(safe, warning))
			return true;
	}
	return false;
}

static bool column_has_warning(const struct table_column *column, const char *warning)
{
	return warnings_include(column->total->warnings, warning);
}

static bool column_has_mode(const struct table_column *column, const char *mode)
{
	return g_str_equal(name_of_mode(column->event), mode);
}

/* The names of the columns that have @value, or NULL if none has. */
static char *list_columns(const table *t, bool (*has)(const struct table_column *, const char *),
			  const char *value)
{
	g_autoptr(GString) list = g_string_new(NULL);
	unsigned int found = 0;

	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (has(&t->columns[i], value))
			g_string_append_printf(list, "%s%s", found++ ? ", " : "",
					       t->columns[i].name);
	if (!found)
		return NULL;
	return g_strdup(found > 1 && found == t->nr_columns ? "all events" : list->str);
}

void warnings_print(FILE *out, const GPtrArray *warnings)
{
	for (unsigned int i = 0; i < warnings->len; i++) {
		g_autofree char *safe = op_printable(warnings->pdata[i]);

		fprintf(out, "warning: %s\n", safe);
	}
}

GPtrArray *warnings_of_table(const table *t)
{
	GPtrArray *all = warnings_of_profile(t);
	g_autoptr(GPtrArray) of_events = warnings_of_events(t);

	for (unsigned int i = 0; i < of_events->len; i++) {
		const char *warning = of_events->pdata[i];
		g_autofree char *events = list_columns(t, column_has_warning, warning);

		op_warn(all, "%s: %s", events, warning);
	}
	return all;
}

void warnings_print_table(FILE *out, const table *t)
{
	g_autoptr(GPtrArray) all = warnings_of_table(t);

	warnings_print(out, all);
}

char *note_on_window(const op_profile *profile)
{
	if (!profile->window)
		return NULL;

	g_autofree char *stretches = op_format_stretches(profile->window, profile->info.wall_start);

	return g_strconcat("Showing only ", stretches, NULL);
}

const char *note_on_missing_metrics(const table *t)
{
	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (t->columns[i].part)
			return "The columns are parts of one event, so metrics are left out; add --merge=cpu,tgid.";
	return "No built-in metric fits these events; define one with --metric.";
}

static bool column_is_precise(const struct table_column *column, const char *unused)
{
	return column->event->precise;
}

/* Otherwise the report would blame whatever little the command did in between. */
static void note_waiting(GPtrArray *notes, const op_profile *profile)
{
	double running = profile->expense.running_ns / (double)MAX(profile->elapsed_ns, 1);

	if (profile->info.scope == OP_SCOPE_COMMAND && profile->info.budget &&
	    profile->elapsed_ns >= LEAST_NOTABLE_NS && running < MOSTLY_WAITING &&
	    !op_wait_events(&profile->info.events))
		op_warn(notes,
			"The command mostly waited (%.0f%% on a CPU); --event=" OP_OFF_CPU
			" shows where",
			100 * running);
}

GPtrArray *notes_on_coverage(const table *t)
{
	static const char *const modes[] = { "user", "kernel" };
	g_autofree char *precise = list_columns(t, column_is_precise, NULL);
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

	if (t->profile->window)
		g_ptr_array_add(notes, note_on_window(t->profile));
	note_waiting(notes, t->profile);
	for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
		g_autofree char *events = list_columns(t, column_has_mode, modes[i]);

		if (events)
			op_warn(notes, "Only %s mode was counted for %s", modes[i], events);
	}
	if (precise)
		op_warn(notes, "Precise samples, without skid, for %s", precise);
	for (unsigned int i = 0; i < t->nr_columns; i++) {
		g_autofree char *unit = op_printable(t->columns[i].event->unit ?: "");

		if (*unit)
			op_warn(notes, "The unit of %s is %s", t->columns[i].name, unit);
	}
	return notes;
}
