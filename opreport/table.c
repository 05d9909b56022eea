// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/table.h"

#include "opreport/table_metrics.h"

/* The samples of one image or function. Columns can appear with any run, so tallies grow. */
struct bucket {
	unsigned int nr_tallies;
	struct op_tally *tallies;
};

struct sorter {
	table *table;
	bool symbols;
	GHashTable *images, *functions; /* buckets, by struct op_binary and struct op_function */
	const struct op_visitor *observer;
};

static void bucket_free(void *data)
{
	struct bucket *bucket = data;

	g_free(bucket->tallies);
	g_free(bucket);
}

static struct bucket *bucket_for(GHashTable *buckets, const void *key)
{
	struct bucket *bucket = g_hash_table_lookup(buckets, key);

	if (!bucket) {
		bucket = g_new0(struct bucket, 1);
		g_hash_table_insert(buckets, (void *)key, bucket);
	}
	return bucket;
}

static void bucket_add(struct bucket *bucket, const struct op_hit *hit)
{
	if (hit->column >= bucket->nr_tallies) {
		bucket->tallies = g_renew(struct op_tally, bucket->tallies, hit->column + 1);
		while (bucket->nr_tallies <= hit->column)
			bucket->tallies[bucket->nr_tallies++] = (struct op_tally){ 0 };
	}
	op_tally_add(&bucket->tallies[hit->column], &hit->weight);
}

/* An image has tallies of its own, since the intervals of its functions do not add up. */
static void sort_hit(void *context, const struct op_hit *hit)
{
	struct sorter *sorter = context;
	const struct op_function *function = hit->stack[0].function;

	bucket_add(bucket_for(sorter->images, function->binary), hit);
	if (sorter->symbols)
		bucket_add(bucket_for(sorter->functions, function), hit);
	if (function->binary != hit->application)
		sorter->table->has_dependent_images = true;
	if (sorter->observer)
		sorter->observer->hit(sorter->observer->context, hit);
}

static void row_free(void *data)
{
	struct table_row *row = data;

	if (!row)
		return;
	g_free(row->image);
	g_free(row->symbol);
	g_free(row->figures);
	g_free(row);
}

static struct table_row *row_new(const table *t, const struct op_binary *binary,
				 const struct bucket *bucket)
{
	static const struct op_tally empty;
	struct table_row *row = g_new0(struct table_row, 1);

	row->binary = binary;
	row->image = op_printable(binary->path);
	row->figures = g_new(struct op_figure, t->nr_columns);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		row->figures[i] = op_tally_figure(
			i < bucket->nr_tallies ? &bucket->tallies[i] : &empty, t->columns[i].total);
	return row;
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

static void add_images(table *t, GHashTable *buckets)
{
	GHashTableIter iter;
	void *binary, *bucket;

	g_hash_table_iter_init(&iter, buckets);
	while (g_hash_table_iter_next(&iter, &binary, &bucket))
		g_ptr_array_add(t->images, row_new(t, binary, bucket));
}

static void add_symbols(table *t, GHashTable *buckets, enum demangling demangling)
{
	GHashTableIter iter;
	void *key, *bucket;

	g_hash_table_iter_init(&iter, buckets);
	while (g_hash_table_iter_next(&iter, &key, &bucket)) {
		const struct op_function *function = key;
		struct table_row *row = row_new(t, function->binary, bucket);

		row->function = function;
		row->symbol = name_of_function(function, demangling);
		g_ptr_array_add(t->symbols, row);
		g_hash_table_iter_remove(&iter);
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
}

table *table_load(const struct table_query *query, GError **error)
{
	g_autoptr(table) t = g_new0(table, 1);
	g_autoptr(GHashTable) images = g_hash_table_new_full(NULL, NULL, NULL, bucket_free);
	g_autoptr(GHashTable) functions = g_hash_table_new_full(NULL, NULL, NULL, bucket_free);
	struct sorter sorter = { t, query->symbols, images, functions, query->observer };
	struct op_visitor visitor = { .hit = sort_hit,
				      .context = &sorter,
				      .wants_stacks =
					      query->observer && query->observer->wants_stacks };

	t->metrics = op_metrics_new();
	t->images = g_ptr_array_new_with_free_func(row_free);
	t->symbols = g_ptr_array_new_with_free_func(row_free);
	t->profile = op_profile_load(query->dir, query->selection, &visitor, error);
	if (!t->profile)
		return NULL;

	add_columns(t);
	add_images(t, images);
	add_symbols(t, functions, query->demangling);
	add_unattributed(t);
	return table_add_metrics(t, query->metrics, error) ? g_steal_pointer(&t) : NULL;
}

void table_free(table *t)
{
	g_ptr_array_unref(t->metrics);
	row_free(t->unattributed);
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

double table_scaled_samples(const table *t, const struct table_row *row, unsigned int column)
{
	return row->figures[column].estimate / (double)t->columns[column].event->count;
}

double table_percent(const table *t, const struct table_row *row, unsigned int column)
{
	double total = t->columns[column].total->figure.estimate;

	return total > 0 ? 100 * row->figures[column].estimate / total : 0;
}
