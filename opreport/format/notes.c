// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/notes.h"

#include "opreport/format/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SUBJECTS 8
#define WARNING_PREFIX "warning: "

/* "SUBJECTS: BEFORE 12% AFTER", of which only BEFORE is always there. */
enum part {
	SUBJECTS = 1,
	BEFORE_PERCENT,
	PERCENT,
	AFTER_PERCENT,
};

static char **take_apart(const char *warning)
{
	static GRegex *pattern;

	if (!pattern)
		pattern = g_regex_new("^(?:(.*?): )?(.*?)(?:([0-9.]+(?: to [0-9.]+)?)%(.*))?$()",
				      G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	return g_regex_split(pattern, *warning ? warning : " ", 0);
}

bool warnings_are_alike(const char *a, const char *b)
{
	g_auto(GStrv) first = take_apart(a);
	g_auto(GStrv) second = take_apart(b);

	return !*first[SUBJECTS] == !*second[SUBJECTS] &&
	       g_str_equal(first[BEFORE_PERCENT], second[BEFORE_PERCENT]) &&
	       g_str_equal(first[AFTER_PERCENT], second[AFTER_PERCENT]);
}

static void add_subjects(GPtrArray *subjects, const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ", ", -1);

	for (char **name = names; *name; name++)
		if (!g_ptr_array_find_with_equal_func(subjects, *name, g_str_equal, NULL))
			g_ptr_array_add(subjects, g_strdup(*name));
}

static char *merge_group(const GPtrArray *group)
{
	g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) first = take_apart(group->pdata[0]);
	GString *text = g_string_new(NULL);
	double low = INFINITY, high = 0;

	for (guint i = 0; i < group->len; i++) {
		g_auto(GStrv) parts = take_apart(group->pdata[i]);

		add_subjects(subjects, parts[SUBJECTS]);
		low = fmin(low, g_ascii_strtod(parts[PERCENT], NULL));
		high = fmax(high, g_ascii_strtod(parts[PERCENT], NULL));
	}
	for (guint i = 0; i < MIN(subjects->len, MAX_SUBJECTS); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)subjects->pdata[i]);
	if (subjects->len > MAX_SUBJECTS)
		g_string_append_printf(text, " and %u more", subjects->len - MAX_SUBJECTS);
	g_string_append_printf(text, "%s%s", subjects->len ? ": " : "", first[BEFORE_PERCENT]);
	if (low < high)
		g_string_append_printf(text, "%g to %g%%", low, high);
	else if (*first[PERCENT])
		g_string_append_printf(text, "%s%%", first[PERCENT]);
	return g_string_free(g_string_append(text, first[AFTER_PERCENT]), false);
}

GPtrArray *warnings_merge(const GPtrArray *warnings)
{
	GPtrArray *merged = g_ptr_array_new_with_free_func(g_free);
	g_autofree bool *taken = g_new0(bool, warnings->len);

	for (guint i = 0; i < warnings->len; i++) {
		if (taken[i])
			continue;

		g_autoptr(GPtrArray) group = g_ptr_array_new();

		for (guint j = i; j < warnings->len; j++) {
			if (taken[j] || !warnings_are_alike(warnings->pdata[i], warnings->pdata[j]))
				continue;
			g_ptr_array_add(group, warnings->pdata[j]);
			taken[j] = true;
		}
		g_ptr_array_add(merged,
				group->len > 1 ? merge_group(group) : g_strdup(warnings->pdata[i]));
	}
	return merged;
}

void put_warnings(FILE *out, const GPtrArray *warnings)
{
	int width = terminal_width(out);
	g_autoptr(GPtrArray) merged = width ? warnings_merge(warnings) : NULL;
	const GPtrArray *shown = merged ?: warnings;

	for (guint i = 0; i < shown->len; i++) {
		put_colour(out, COLOUR_WARNING);
		fputs("warning:", out);
		put_colour(out, COLOUR_PLAIN);
		put_wrapped_from(out, text_width("warning:"), shown->pdata[i], width);
	}
}

void notes_open(struct notes *notes)
{
	notes->text = NULL;
	notes->stream = terminal_width(stderr) ? open_memstream(&notes->text, &notes->size) : NULL;
	if (!notes->stream)
		notes->stream = stderr;
}

void notes_close(struct notes *notes)
{
	if (notes->stream == stderr)
		return;
	fclose(notes->stream);

	g_autofree char *text = notes->text;
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();

	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, WARNING_PREFIX))
			g_ptr_array_add(warnings, *line + strlen(WARNING_PREFIX));
		else if (**line)
			put_wrapped(stderr, *line, terminal_width(stderr));
	}
	put_warnings(stderr, warnings);
}
