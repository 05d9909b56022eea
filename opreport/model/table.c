// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/table.h"

#include "libop/metrics/metric.h"
#include "opreport/model/buckets.h"
#include "opreport/model/cells.h"
#include "opreport/model/stack_audit.h"

#include <math.h>
#include <stdlib.h>

#define CHART_BINS 400

static void row_free(void *data)
{
	struct table_row *row = data;

	for (unsigned int i = 0; i < row->nr_parts; i++)
		g_free(row->parts[i].figures);
	g_free(row->parts);
	g_clear_pointer(&row->shares, g_ptr_array_unref);
	g_free(row->application);
	g_free(row->image);
	g_free(row->symbol);
	g_free(row->figures);
	g_free(row);
}

struct op_figure *table_figures(const table *t, const struct tallies *tallies,
				const struct op_part *part)
{
	static const struct op_tally empty;
	struct op_figure *figures = g_new(struct op_figure, t->nr_columns);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		figures[i] = op_tally_figure(i < tallies->length ? &tallies->at[i] : &empty,
					     part ? &part->totals[i] : t->columns[i].total);
	return figures;
}

struct op_figure *table_shaped_figures(const table *t, const struct tallies *tallies,
				       const GArray *trails)
{
	struct op_figure *figures = table_figures(t, tallies, NULL);

	for (guint i = 0; trails && i < trails->len; i++)
		figures[i].shape =
			op_tally_shape(&tallies->at[i], &g_array_index(trails, struct op_trail, i),
				       t->columns[i].total);
	return figures;
}

static int compare_parts(const void *left, const void *right)
{
	const struct row_part *a = left, *b = right;

	return OP_COMPARE(a->part->index, b->part->index);
}

static void add_parts(const table *t, struct table_row *row, GHashTable *buckets)
{
	GHashTableIter iter;
	void *part, *bucket;

	row->parts = g_new(struct row_part, g_hash_table_size(buckets));
	g_hash_table_iter_init(&iter, buckets);
	while (g_hash_table_iter_next(&iter, &part, &bucket))
		row->parts[row->nr_parts++] = (struct row_part){
			part, table_figures(t, &((struct bucket *)bucket)->tallies, part)
		};
	qsort(row->parts, row->nr_parts, sizeof(*row->parts), compare_parts);
}

static void add_row(table *t, const struct bucket *bucket, enum demangling demangling)
{
	const struct bucket_key *key = &bucket->key;
	struct table_row *row = g_new0(struct table_row, 1);

	row->binary = key->binary ?: key->application;
	row->function = key->function;
	row->image = op_printable(row->binary->path);
	row->figures = table_shaped_figures(t, &bucket->tallies, bucket->trails);
	if (key->function)
		row->symbol = name_of_function(key->function, demangling);
	if (key->application && key->binary) {
		row->owner = key->application;
		row->application = op_printable(key->application->path);
	}
	if (bucket->parts)
		add_parts(t, row, bucket->parts);
	g_ptr_array_add(t->rows, row);
}

static void add_columns(table *t)
{
	t->nr_columns = t->profile->nr_columns;
	t->columns = g_new(struct table_column, t->nr_columns);
	for (unsigned int i = 0; i < t->nr_columns; i++) {
		const struct op_column *source = &t->profile->columns[i];

		t->columns[i] = (struct table_column){
			.name = name_of_column(t->profile, i),
			.event = &source->event,
			.total = &source->total,
			.set = source->set,
		};
	}
}

static void add_share(table *t, struct buckets *buckets, struct bucket_key whole,
		      struct table_row *share)
{
	struct table_row *row = t->rows->pdata[buckets_number(buckets, whole)];

	if (!row->shares)
		row->shares = g_ptr_array_new();
	g_ptr_array_add(row->shares, share);
}

/* Rows line up with buckets. */
static void add_rows(table *t, struct buckets *buckets, enum demangling demangling)
{
	for (guint i = 0; i < buckets->all->len; i++)
		add_row(t, buckets->all->pdata[i], demangling);
	for (guint i = 0; i < buckets->all->len; i++) {
		const struct bucket_key *key = &((struct bucket *)buckets->all->pdata[i])->key;
		struct table_row *row = t->rows->pdata[i];

		if (!key->application) {
			g_ptr_array_add(key->function ? t->symbols : t->images, row);
		} else if (!key->binary) {
			g_ptr_array_add(t->applications, row);
		} else {
			add_share(t, buckets,
				  (struct bucket_key){ NULL, key->binary, key->function }, row);
			if (!key->function)
				add_share(t, buckets,
					  (struct bucket_key){ .application = key->application },
					  row);
		}
	}
}

static void add_unattributed(table *t)
{
	struct table_row *row = g_new0(struct table_row, 1);

	row->image = g_strdup(UNATTRIBUTED);
	row->symbol = g_strdup(UNATTRIBUTED);
	row->figures = g_new(struct op_figure, t->nr_columns);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		row->figures[i] = t->columns[i].total->unattributed;
	t->unattributed = row;
	g_ptr_array_add(t->rows, row);
}

/* A metric given to opreport replaces a recorded one of its name. */
static void add_recorded(table *t, struct op_metric_events events)
{
	g_auto(GStrv) list = g_strsplit(t->profile->info.metrics ?: "", OP_METRIC_SEPARATOR, -1);

	for (char **definition = list; *definition; definition++) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(op_metric) metric = op_metric_parse(*definition, events, &failure);

		if (!metric)
			op_warn(t->profile->warnings, "left out a recorded metric: %s",
				failure->message);
		else if (!op_metrics_find(t->metrics, metric->name))
			g_ptr_array_add(t->metrics, g_steal_pointer(&metric));
	}
}

static void add_listed_formulas(table *t, struct op_metric_events events)
{
	for (unsigned int i = 0; i < t->formulas->len; i++) {
		const op_metric *metric = t->formulas->pdata[i];

		if (metric->formula.is_listed && !op_metric_missing_event(metric) &&
		    !op_metrics_find(t->metrics, metric->name))
			g_ptr_array_add(t->metrics,
					op_metric_from_formula(&metric->formula, events, NULL));
	}
}

static bool mixes_runs(const table *t, const op_metric *metric)
{
	const struct op_column *columns = t->profile->columns;

	for (unsigned int i = 1; i < metric->nr_operands; i++)
		if (columns[metric->operands[i]].runs != columns[metric->operands[0]].runs)
			return true;
	return false;
}

/* Such a ratio means something only if the runs did the same work, which only the user knows. */
static void weed_mixed_runs(table *t)
{
	for (unsigned int i = t->metrics->len; i--;) {
		const op_metric *metric = t->metrics->pdata[i];

		if (!mixes_runs(t, metric))
			continue;
		if (metric->built_in)
			g_ptr_array_remove_index(t->metrics, i);
		else
			op_warn(t->profile->warnings, "metric %s combines events of different runs",
				metric->name);
	}
}

/* Those of @definitions, which may be NULL; then the recorded ones; then the built-in ones. */
static bool add_metrics(table *t, const char *definitions, GError **error)
{
	g_autofree struct op_event *all = g_new(struct op_event, t->nr_columns);
	struct op_metric_events events = { all, t->nr_columns, .lacks_kernel = true };

	for (unsigned int i = 0; i < t->nr_columns; i++)
		all[i] = *t->columns[i].event;
	events.formulas = t->formulas =
		op_metrics_of_formulas(&t->profile->info.formulas, events, t->profile->warnings);
	if (!op_metrics_add(t->metrics, definitions, events, error))
		return false;
	add_recorded(t, events);
	add_listed_formulas(t, events);
	op_metrics_add_built_in(t->metrics, events, t->profile->info.cpu_model ?: "");
	weed_mixed_runs(t);
	return true;
}

/* Where what the visitor sees goes. */
struct sinks {
	struct buckets *buckets;
	struct mark_log *log;
	stack_tree *stacks;
	cells *cells;
	grouping *grouping;
	unsigned int needs;
	struct stack_audit audit;
};

static void take_stack(struct sinks *sinks, struct op_hit hit, const struct group *group)
{
	hit.depth = stack_audit_add(&sinks->audit, &hit);
	if (sinks->stacks)
		stack_tree_add(sinks->stacks, &hit, group);
	if (sinks->cells)
		cells_add(sinks->cells, &hit);
}

static void take_hit(void *context, const struct op_hit *hit)
{
	struct sinks *sinks = context;
	const struct group *group = sinks->grouping ? grouping_add(sinks->grouping, hit) : NULL;

	buckets_add(sinks->buckets, hit);
	if (sinks->stacks || sinks->cells)
		take_stack(sinks, *hit, group);
	if (sinks->needs & NEEDS_ACTIVITIES)
		mark_log_note_program(sinks->log, hit);
}

static void take_mark(void *context, const struct op_mark *mark)
{
	mark_log_add_mark(((struct sinks *)context)->log, mark);
}

static void take_activity(void *context, const struct op_activity *activity)
{
	mark_log_add_activity(((struct sinks *)context)->log, activity);
}

static struct op_visitor visitor_for(const struct table_query *query, struct sinks *sinks)
{
	return (struct op_visitor){
		.hit = take_hit,
		.mark = query->needs & NEEDS_MARKS ? take_mark : NULL,
		.activity = query->needs & NEEDS_ACTIVITIES ? take_activity : NULL,
		.context = sinks,
		.wants_stacks = (query->needs & (NEEDS_STACKS | NEEDS_CELLS)) ||
				(query->observer && query->observer->wants_stacks),
		.finder = query->finder,
		.wants_lines = query->needs & (NEEDS_LINES | NEEDS_CELLS),
		.skips_dwarf = query->skips_dwarf,
		.credits_inlined = query->inlined_rows,
		.wants_parts = query->parts,
		.wants_phases = query->needs & (NEEDS_PHASES | NEEDS_ACTIVITIES),
		.timeline_bins =
			query->needs & NEEDS_TIMELINE ? query->timeline_bins ?: CHART_BINS : 0,
		.timeline_step_ns = query->timeline_step_ns,
	};
}

static void warn_if_unmarked(table *t, const struct op_visitor *visitor)
{
	const char *what = visitor->mark ? "marks" : "phases";

	if ((!visitor->mark && !visitor->wants_phases) || t->log.marks->len ||
	    t->profile->phases->len)
		return;
	if (t->profile->window)
		op_warn(t->profile->warnings, "no %s were found in that time; widen time:", what);
	else
		op_warn(t->profile->warnings,
			"no %s were found; call opmark_begin() and opmark_end() in the program, or run opcontrol --mark-begin=NAME and --mark-end=NAME in a script",
			what);
}

/* Samples give a selection's totals, so such an event would pass for absent. */
static void warn_if_only_counted(const table *t)
{
	for (unsigned int i = 0; t->profile->from_samples && i < t->nr_columns; i++)
		if (column_is_only_counted(&t->columns[i]))
			op_warn(t->columns[i].total->warnings,
				"it happened but was never sampled, so this selection shows none of it; lower its count");
}

static bool fill_table(table *t, const struct table_query *query, struct buckets *buckets,
		       GError **error)
{
	struct sinks sinks = { buckets,	 &t->log,     t->stacks,
			       t->cells, t->grouping, .needs = query->needs };
	struct op_visitor visitor = visitor_for(query, &sinks);

	t->profile = op_profile_load(query->dirs, query->selection, &visitor, error);
	if (!t->profile)
		return false;
	t->has_dependent_images = buckets->has_dependent_images;
	t->selects_phases = op_profile_spec_needs_phases(query->selection);
	mark_log_sort(&t->log);
	if (!(query->needs & (NEEDS_TIMELINE | MAY_LACK_PHASES)))
		warn_if_unmarked(t, &visitor);
	if (t->cells)
		scopes_sort(&t->cells->scopes);
	if (t->stacks || t->cells)
		stack_audit_warn(&sinks.audit, t->profile);
	if (t->grouping && grouping_lacks_cgroups(t->grouping))
		op_warn(t->profile->warnings,
			"these samples hold no cgroups; record with --system-wide, --cgroup or the daemon, on a machine with cgroup v2");
	add_columns(t);
	warn_if_only_counted(t);
	add_rows(t, buckets, query->demangling);
	add_unattributed(t);
	return add_metrics(t, query->metrics, error);
}

table *table_load(const struct table_query *query, GError **error)
{
	table *t = g_new0(table, 1);
	struct buckets buckets;

	t->metrics = op_metrics_new();
	t->rows = g_ptr_array_new_with_free_func(row_free);
	t->applications = g_ptr_array_new();
	t->images = g_ptr_array_new();
	t->symbols = g_ptr_array_new();
	t->stacks = query->needs & NEEDS_STACKS ? stack_tree_new() : NULL;
	t->cells = query->needs & NEEDS_CELLS ? cells_new() : NULL;
	if (query->group_by)
		t->grouping = grouping_new(query->group_by, query->needs & NEEDS_SYMBOLS);
	mark_log_init(&t->log);
	buckets_init(&buckets, query->needs & NEEDS_SYMBOLS);
	buckets.observer = query->observer;
	if (!fill_table(t, query, &buckets, error))
		g_clear_pointer(&t, table_free);
	buckets_clear(&buckets);
	return t;
}

void table_free(table *t)
{
	mark_log_clear(&t->log);
	g_clear_pointer(&t->stacks, stack_tree_free);
	g_clear_pointer(&t->cells, cells_free);
	g_clear_pointer(&t->grouping, grouping_free);
	g_ptr_array_unref(t->metrics);
	g_clear_pointer(&t->formulas, g_ptr_array_unref);
	g_ptr_array_unref(t->rows);
	g_ptr_array_unref(t->applications);
	g_ptr_array_unref(t->symbols);
	g_ptr_array_unref(t->images);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		g_free(t->columns[i].name);
	g_free(t->columns);
	g_clear_pointer(&t->profile, op_profile_free);
	g_free(t);
}

bool column_has_samples(const struct table_column *column)
{
	return column->total->figure.measured && column->total->figure.samples;
}

bool column_is_only_counted(const struct table_column *column)
{
	const struct op_total *whole = column->total->whole ?: column->total;

	return whole->figure.estimate > 0 && !whole->figure.samples;
}

double table_scaled_samples(const table *t, const struct table_row *row, unsigned int column)
{
	return row->figures[column].estimate / (double)t->columns[column].event->count;
}

double column_percent(const struct table_column *column, double events)
{
	double total = column->total->figure.estimate;

	return total > 0 ? 100 * events / total : 0;
}

double table_percent(const table *t, const struct table_row *row, unsigned int column)
{
	return column_percent(&t->columns[column], row->figures[column].estimate);
}

/* @figures has one for each column, or is NULL for the totals. Those from samples took no time. */
static struct op_metric_value evaluate(const table *t, const op_metric *metric,
				       const struct op_figure *figures, bool from_samples,
				       uint64_t ns)
{
	struct op_figure operands[OP_MAX_EVENTS];

	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		const struct table_column *column = &t->columns[metric->operands[i]];

		operands[i] = figures ? figures[metric->operands[i]] : column->total->figure;
		if (from_samples && (column_is_only_counted(column) || metric->is_of_totals))
			operands[i].measured = false;
	}
	return op_metric_evaluate(metric, operands, from_samples ? NAN : (double)ns / OP_NS_PER_S);
}

struct op_metric_value table_metric(const table *t, const struct table_row *row,
				    const op_metric *metric)
{
	if (!row)
		return evaluate(t, metric, NULL, t->profile->from_samples, t->profile->elapsed_ns);
	/* What went unattributed of one event has nothing to do with what did of another. */
	if (row == t->unattributed)
		return (struct op_metric_value){ .known = false };
	return evaluate(t, metric, row->figures, true, 0);
}

struct op_metric_value bin_metric(const table *t, const struct op_bin *bin, const op_metric *metric)
{
	return evaluate(t, metric, bin->figures, t->profile->from_samples, bin->recorded_ns);
}

GPtrArray *warnings_of_metric(const table *t, const op_metric *metric)
{
	GPtrArray *all = g_ptr_array_new();

	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		const GPtrArray *own = t->columns[metric->operands[i]].total->warnings;

		for (unsigned int j = 0; j < own->len; j++)
			if (!g_ptr_array_find_with_equal_func(all, own->pdata[j], g_str_equal,
							      NULL))
				g_ptr_array_add(all, own->pdata[j]);
	}
	return all;
}
