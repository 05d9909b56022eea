// SPDX-License-Identifier: GPL-2.0-or-later
/* For the page: the processes and threads, and the figures of each and of each phase. */
#include "opreport/model/scopes.h"
#include "opreport/html/html.h"
#include "opreport/html/pack.h"
#include "opreport/model/cells.h"

/* A figure takes about 17 bytes of the page. */
#define MAX_RUN_FIGURES 48000
#define MAX_PART_FIGURES 24000 /* for each kind of scope */
#define MAX_SCOPES 200	       /* likewise */

struct hot_function {
	const struct scoped_function *scoped;
	double heat;
};

static int hottest_first(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return OP_COMPARE(b->heat, a->heat);
}

/* What a function spent by itself counts twice, so that a deep stack does not crowd it out. */
static GArray *hottest_functions(const table *t, const struct scope *scope, unsigned int limit)
{
	GArray *ranked = g_array_new(false, false, sizeof(struct hot_function));

	for (guint i = 0; i < scope->functions->len; i++) {
		const struct scoped_function *scoped = scope->functions->pdata[i];
		struct hot_function hot = { scoped, heat_of(t, &scoped->own.tallies) +
							    heat_of(t, &scoped->inclusive) };

		g_array_append_val(ranked, hot);
	}
	g_array_sort(ranked, hottest_first);
	return g_array_set_size(ranked, MIN(ranked->len, limit));
}

static void free_row(void *row)
{
	g_free(((struct table_row *)row)->figures);
	g_free(row);
}

static void add_row(GPtrArray *rows, const table *t, const struct trailed_tallies *sums)
{
	struct table_row row = { .figures = table_shaped_figures(t, &sums->tallies, sums->trails) };

	g_ptr_array_add(rows, g_memdup2(&row, sizeof(row)));
}

/* The table has the run's own figures, and a part with all of the samples has the run's. */
static json_t *from_scope(const table *t, const struct scope *scope, unsigned int limit,
			  struct function_names *names)
{
	const struct scope *run = scope_of_run(&t->cells->scopes);
	bool like_run = scope->samples == run->samples;
	g_autoptr(GArray) hottest =
		hottest_functions(t, scope, like_run && scope != run ? 0 : limit);
	g_autoptr(GPtrArray) totals = g_ptr_array_new_with_free_func(free_row);
	g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(free_row);
	GString *inclusive = g_string_new(NULL);
	json_t *functions = json_array();

	add_row(totals, t, &scope->total);
	for (guint i = 0; i < hottest->len; i++) {
		const struct scoped_function *scoped =
			g_array_index(hottest, struct hot_function, i).scoped;

		json_array_append_new(functions,
				      json_integer(number_of_function(names, scoped->function)));
		pack_tallies(inclusive, t, &scoped->inclusive);
		if (!like_run)
			add_row(own, t, &scoped->own);
	}
	return json_pack("{sb so so so so}", "likeRun", like_run, "totals",
			 from_packed_rows(t, totals), "functions", functions, "own",
			 from_packed_rows(t, own), "inclusive", from_packed(inclusive));
}

/* Each may take twice its even share of the room that is left, since the first are the busiest. */
static json_t *from_scopes(const table *t, const GPtrArray *scopes, struct function_names *names)
{
	unsigned int count = MIN(scopes->len, MAX_SCOPES);
	unsigned int room = MAX_PART_FIGURES / (2 * MAX(t->nr_columns, 1));
	json_t *array = json_array();

	for (unsigned int i = 0; i < count; i++) {
		const struct scope *scope = scopes->pdata[i];
		unsigned int limit = 2 * room / (count - i + 1);

		json_array_append_new(array,
				      scope ? from_scope(t, scope, limit, names) : json_null());
		room -= scope ? MIN(limit, scope->functions->len) : 0;
	}
	return array;
}

static json_t *from_tasks(const GPtrArray *scopes)
{
	json_t *array = json_array();

	for (guint i = 0; i < scopes->len; i++) {
		const struct scope *scope = scopes->pdata[i];
		json_t *task = json_pack("{so so}", "name", from_text(scope->name),
					 scope->process ? "tid" : "pid", from_count(scope->id));

		if (scope->process)
			json_object_set_new(task, "process", json_integer(scope->process->rank));
		json_array_append_new(array, task);
	}
	return array;
}

void html_add_scopes(json_t *report, const table *t, struct function_names *names)
{
	const struct scopes *scopes = &t->cells->scopes;
	g_autoptr(GPtrArray) phases = g_ptr_array_new();
	json_t *object = json_object();

	for (guint i = 0; i < t->profile->phases->len; i++)
		g_ptr_array_add(phases,
				(void *)scope_of_phase(scopes, t->profile->phases->pdata[i]));
	json_object_set_new(object, "run",
			    from_scope(t, scope_of_run(scopes),
				       MAX_RUN_FIGURES / MAX(t->nr_columns, 1), names));
	json_object_set_new(object, "processes",
			    from_scopes(t, scopes->lists[SCOPE_PROCESS], names));
	json_object_set_new(object, "threads", from_scopes(t, scopes->lists[SCOPE_THREAD], names));
	json_object_set_new(object, "phases", from_scopes(t, phases, names));
	json_object_set_new(report, "scopes", object);
	json_object_set_new(report, "processes", from_tasks(scopes->lists[SCOPE_PROCESS]));
	json_object_set_new(report, "threads", from_tasks(scopes->lists[SCOPE_THREAD]));
}
