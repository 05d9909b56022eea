// SPDX-License-Identifier: GPL-2.0-or-later
/* For the page: the functions' figures, hottest lines and top-down trees. */
#include "opreport/html/html.h"
#include "opreport/html/pack.h"
#include "opreport/model/cells.h"

#define MAX_LINE_FIGURES 32000
#define MAX_LINES 16 /* of one function */

struct hot_line {
	const struct line_tallies *line;
	double heat;
};

static int hottest_first(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return OP_COMPARE(b->heat, a->heat);
}

static GArray *rank_lines(const table *t)
{
	GArray *ranked = g_array_new(false, false, sizeof(struct hot_line));

	for (guint i = 0; i < t->cells->lines->len; i++) {
		const struct line_tallies *line =
			&g_array_index(t->cells->lines, struct line_tallies, i);
		struct hot_line hot = { line, heat_of(t, &line->tallies) };

		g_array_append_val(ranked, hot);
	}
	g_array_sort(ranked, hottest_first);
	return ranked;
}

static json_t *from_line(const table *t, const struct line_tallies *line)
{
	g_autofree char *place = g_strdup_printf("%s:%u", line->source->file, line->source->line);
	GString *figures = g_string_new(NULL);

	pack_tallies(figures, t, &line->tallies);
	return json_pack("[oo]", from_text(place), from_packed(figures));
}

static json_t *from_lines(const table *t, struct function_names *names)
{
	g_autoptr(GArray) ranked = rank_lines(t);
	json_t *by_function = json_object();

	for (guint i = 0, kept = 0; i < ranked->len && kept < MAX_LINE_FIGURES; i++) {
		const struct line_tallies *line = g_array_index(ranked, struct hot_line, i).line;
		g_autofree char *key =
			g_strdup_printf("%u", number_of_function(names, line->function));

		if (!json_object_get(by_function, key))
			json_object_set_new(by_function, key, json_array());

		json_t *lines = json_object_get(by_function, key);

		if (json_array_size(lines) == MAX_LINES)
			continue;
		json_array_append_new(lines, from_line(t, line));
		kept += t->nr_columns;
	}
	return by_function;
}

/* Its place among @rows or among the phases, as a key. It is known by its figures. */
static char *key_of_subject(const table *t, const GPtrArray *rows, const struct subject *subject)
{
	unsigned int i = 0;

	if (subject->kind == SUBJECT_FUNCTION)
		while (((struct table_row *)rows->pdata[i])->figures != subject->figures)
			i++;
	else
		while (((struct op_phase *)t->profile->phases->pdata[i])->figures !=
		       subject->figures)
			i++;
	return g_strdup_printf("%u", i);
}

static json_t *from_topdowns(const table *t, const GPtrArray *rows)
{
	struct op_topdown_tree tree;

	if (!topdown_tree_of(&tree, t, NULL))
		return json_null();

	g_autoptr(GArray) subjects = topdown_subjects(t, &tree, TOPDOWN_THRESHOLD);
	const struct subject *run = &g_array_index(subjects, struct subject, 0);
	json_t *functions = json_object(), *phases = json_object();

	for (const struct subject *subject = run + 1; subject < run + subjects->len; subject++) {
		g_autofree char *key = key_of_subject(t, rows, subject);

		json_object_set_new(subject->kind == SUBJECT_FUNCTION ? functions : phases, key,
				    from_topdown(t, &tree, subject));
	}
	return json_pack("{so so so}", "run", from_topdown(t, &tree, run), "functions", functions,
			 "phases", phases);
}

void html_add_functions(json_t *report, const table *t, struct function_names *names)
{
	g_autoptr(view) v = view_new(t, &(struct view_options){ .symbols = true });
	GString *unsampled = g_string_new(NULL);

	g_ptr_array_add(v->rows, t->unattributed);
	for (unsigned int i = 0; i < v->rows->len; i++)
		number_of_function(names, ((struct table_row *)v->rows->pdata[i])->function);

	json_t *functions = from_packed_rows(t, v->rows);

	pack_tallies(unsampled, t, &(struct tallies){ 0 });
	json_object_set_new(functions, "count", from_count(v->rows->len));
	json_object_set_new(report, "functions", functions);
	json_object_set_new(report, "unsampled", from_packed(unsampled));
	json_object_set_new(report, "lines", from_lines(t, names));
	json_object_set_new(report, "topdown", from_topdowns(t, v->rows));
}
