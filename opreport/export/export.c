// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/export/export.h"

#include "libop/base/stretch.h"

#include <math.h>

static const struct op_binary no_binary = { .path = "[unattributed]", .build_id = "" };
static const struct op_function no_function = { &no_binary, .name = UNATTRIBUTED };
static struct stack_node no_root;
static const struct stack_node unattributed = { &no_function, .parent = &no_root };

/* Deals out one event's total. Rounding the running sum carries each remainder to the next. */
struct dealer {
	uint64_t total, dealt;
	double scale, sum;
};

static char *identifier_for(const char *name)
{
	char *identifier = g_strconcat(g_ascii_isalpha(*name) ? "" : "_", name, NULL);

	return g_strcanon(identifier, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
}

char **export_event_names(const table *t, bool identifiers)
{
	char **names = g_new0(char *, t->nr_columns + 1);

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		const char *given = t->columns[i].name;
		g_autofree char *stem = identifiers ? identifier_for(given) : g_strdup(given);
		char *name = g_strdup(stem);

		for (unsigned int n = 2; g_strv_contains((const char *const *)names, name); n++) {
			g_free(name);
			name = g_strdup_printf("%s_%u", stem, n);
		}
		names[i] = name;
	}
	return names;
}

const char *export_unit(const struct op_event *event)
{
	return event->clock ? "nanoseconds" : "count";
}

uint64_t export_start(const op_profile *profile)
{
	const GArray *window = profile->window;

	return window && window->len ? op_stretch_at(window, 0).start : profile->start;
}

/* Rounds, but to no more than @limit. */
static uint64_t whole_events(double events, uint64_t limit)
{
	return round(events) < (double)limit ? (uint64_t)round(events) : limit;
}

uint64_t export_total(const struct op_total *total)
{
	if (!total->figure.measured)
		return 0;
	return total->figure.exact ? total->counted
				   : whole_events(total->figure.estimate, UINT64_MAX);
}

char *export_frame_name(const struct op_function *function, enum demangling demangling)
{
	g_autofree char *name = name_without_mark(function, demangling);

	if (op_function_has_bounds(function) && *name)
		return g_steal_pointer(&name);

	g_autofree char *file = g_path_get_basename(function->binary->path);
	g_autofree char *image = op_printable(file);

	return g_strdup_printf("%s in %s", *name ? name : "(unknown)", image);
}

/* Totals come from counts and stacks from samples, so like all figures the stacks may be scaled
 * down. */
static struct dealer *dealers_for(const table *t)
{
	struct dealer *dealers = g_new0(struct dealer, t->nr_columns);
	g_autofree double *sampled = g_new0(double, t->nr_columns);

	for (const struct stack_node *at = stack_tree_root(t->stacks); at; at = stack_node_next(at))
		for (unsigned int i = 0; i < at->nr_sums; i++)
			sampled[at->sums[i].column] += at->sums[i].events;
	for (unsigned int i = 0; i < t->nr_columns; i++) {
		double total = (double)(dealers[i].total = export_total(t->columns[i].total));

		dealers[i].scale = sampled[i] > total + 1 ? total / sampled[i] : 1;
	}
	return dealers;
}

static uint64_t deal(struct dealer *dealer, double events)
{
	uint64_t before = dealer->dealt;

	dealer->sum += events * dealer->scale;
	dealer->dealt = whole_events(dealer->sum, dealer->total);
	return dealer->dealt - before;
}

/* The nodes at which samples ended. Those of a function are together, to share its remainders. */
static GPtrArray *leaves_by_function(const stack_tree *tree)
{
	g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) groups = g_ptr_array_new();
	GPtrArray *leaves = g_ptr_array_new();

	for (const struct stack_node *at = stack_tree_root(tree); at; at = stack_node_next(at)) {
		if (!at->nr_sums)
			continue;

		GPtrArray *group = g_hash_table_lookup(by_function, at->function);

		if (!group) {
			group = g_ptr_array_new();
			g_hash_table_insert(by_function, (void *)at->function, group);
			g_ptr_array_add(groups, group);
		}
		g_ptr_array_add(group, (void *)at);
	}
	for (guint i = 0; i < groups->len; i++)
		g_ptr_array_extend_and_steal(leaves, groups->pdata[i]);
	return leaves;
}

static bool has_any(const uint64_t *events, unsigned int nr_columns)
{
	for (unsigned int i = 0; i < nr_columns; i++)
		if (events[i])
			return true;
	return false;
}

void export_stacks(const table *t, stack_taker *take, void *context)
{
	g_autofree struct dealer *dealers = dealers_for(t);
	g_autofree uint64_t *events = g_new(uint64_t, t->nr_columns);
	g_autoptr(GPtrArray) leaves = leaves_by_function(t->stacks);

	for (guint n = 0; n < leaves->len; n++) {
		const struct stack_node *leaf = leaves->pdata[n];

		memset(events, 0, t->nr_columns * sizeof(*events));
		for (const struct stack_sum *sum = leaf->sums; sum < leaf->sums + leaf->nr_sums;
		     sum++)
			events[sum->column] = deal(&dealers[sum->column], sum->events);
		if (has_any(events, t->nr_columns))
			take(context, leaf, events);
	}
	for (unsigned int i = 0; i < t->nr_columns; i++)
		events[i] = dealers[i].total - dealers[i].dealt;
	if (has_any(events, t->nr_columns))
		take(context, &unattributed, events);
}
