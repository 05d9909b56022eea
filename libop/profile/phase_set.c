// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/phase_set.h"

/* A sample's time is kept to the microsecond, and its interrupt may come a few later. */
#define SHORT_ACTIVITY_NS (20 * OP_NS_PER_US)

#define MAX_NAMES_IN_WARNING 5

struct op_phase_set {
	GHashTable *by_name;
	bool overflowed;
};

static void free_sums(void *data)
{
	struct op_phase_sums *sums = data;

	g_array_unref(sums->durations);
	g_array_unref(sums->tallies);
	g_array_unref(sums->trails);
	g_free(sums->phase.figures);
	g_free(sums->phase.name);
	g_free(sums);
}

op_phase_set *op_phase_set_new(void)
{
	op_phase_set *set = g_new0(op_phase_set, 1);

	set->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_sums);
	return set;
}

void op_phase_set_free(op_phase_set *set)
{
	g_hash_table_unref(set->by_name);
	g_free(set);
}

struct op_phase_sums *op_phase_set_get(op_phase_set *set, const char *name)
{
	struct op_phase_sums *sums = g_hash_table_lookup(set->by_name, name);

	if (sums)
		return sums;
	if (g_hash_table_size(set->by_name) == OP_MAX_PHASES) {
		set->overflowed = true;
		return NULL;
	}
	sums = g_new0(struct op_phase_sums, 1);
	sums->phase.name = g_strdup(name);
	sums->interned_name = g_intern_string(name);
	sums->durations = g_array_new(false, false, sizeof(uint64_t));
	sums->tallies = g_array_new(false, true, sizeof(struct op_tally));
	sums->trails = g_array_new(false, true, sizeof(struct op_trail));
	g_hash_table_insert(set->by_name, sums->phase.name, sums);
	return sums;
}

void op_phase_add_activity(struct op_phase_sums *sums, uint64_t ns)
{
	g_array_append_val(sums->durations, ns);
	sums->phase.count++;
}

static struct op_tally *tally_of(struct op_phase_sums *sums, unsigned int column)
{
	if (column >= sums->tallies->len) {
		g_array_set_size(sums->tallies, column + 1);
		g_array_set_size(sums->trails, column + 1);
	}
	return &g_array_index(sums->tallies, struct op_tally, column);
}

void op_phase_add_sample(struct op_phase_sums *sums, unsigned int column,
			 const struct op_weight *weight)
{
	op_tally_add(tally_of(sums, column), weight);
	op_trail_add_sample(&g_array_index(sums->trails, struct op_trail, column), weight);
}

static int compare_durations(const void *a, const void *b)
{
	return OP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* By nearest rank, so it is a duration that occurred. */
static uint64_t percentile(const GArray *sorted, uint64_t percent)
{
	return g_array_index(sorted, uint64_t, (sorted->len * percent + 99) / 100 - 1);
}

static void set_durations(struct op_phase *phase, GArray *durations)
{
	unsigned __int128 sum = 0;
	guint count = durations->len;

	if (!count)
		return;
	g_array_sort(durations, compare_durations);
	for (guint i = 0; i < count; i++)
		sum += g_array_index(durations, uint64_t, i);
	phase->mean_ns = (sum + count / 2) / count;
	phase->p50_ns = percentile(durations, 50);
	phase->p90_ns = percentile(durations, 90);
	phase->p99_ns = percentile(durations, 99);
	phase->max_ns = percentile(durations, 100);
}

/* An activity that ends in a later segment has time and events here, but no duration. */
static bool is_measured(const struct op_phase *phase)
{
	return phase->count || phase->total_ns;
}

/* Without one matched pair nothing was measured, which is not the same as no events. */
static void set_figures(struct op_phase_sums *sums, const struct op_column_set *columns)
{
	sums->phase.figures = g_new0(struct op_figure, columns->length);
	for (unsigned int i = 0; is_measured(&sums->phase) && i < columns->length; i++) {
		const struct op_tally *tally = tally_of(sums, i);
		const struct op_total *total = &columns->at[i].total;

		sums->phase.figures[i] = op_tally_figure(tally, total);
		sums->phase.figures[i].shape = op_tally_shape(
			tally, &g_array_index(sums->trails, struct op_trail, i), total);
	}
}

static int compare_phases(const void *left, const void *right)
{
	const struct op_phase *a = *(void *const *)left, *b = *(void *const *)right;

	return OP_COMPARE(b->total_ns, a->total_ns) ?: g_strcmp0(a->name, b->name);
}

static bool has_unmatched(const struct op_phase *phase)
{
	return phase->unmatched_begins || phase->unmatched_ends;
}

static bool is_short(const struct op_phase *phase)
{
	return phase->count && phase->total_ns / phase->count < SHORT_ACTIVITY_NS;
}

static void warn_of(const GPtrArray *phases, GPtrArray *warnings,
		    bool (*concerns)(const struct op_phase *), const char *text)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned int found = 0;

	for (guint i = 0; i < phases->len; i++) {
		const struct op_phase *phase = phases->pdata[i];

		if (concerns(phase) && found++ < MAX_NAMES_IN_WARNING)
			g_string_append_printf(names, "%s\"%s\"", names->len ? ", " : "",
					       phase->name);
	}
	if (found > MAX_NAMES_IN_WARNING)
		g_string_append_printf(names, " and %u more", found - MAX_NAMES_IN_WARNING);
	if (found)
		op_warn(warnings, "phase%s %s: %s", found > 1 ? "s" : "", names->str, text);
}

void op_phase_set_finish(op_phase_set *set, const struct op_column_set *columns, GPtrArray *phases,
			 GPtrArray *warnings)
{
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, set->by_name);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		struct op_phase_sums *sums = value;

		if (!is_measured(&sums->phase) && !has_unmatched(&sums->phase))
			continue;
		set_durations(&sums->phase, sums->durations);
		set_figures(sums, columns);
		g_ptr_array_add(phases, &sums->phase);
	}
	g_ptr_array_sort(phases, compare_phases);
	warn_of(phases, warnings, has_unmatched,
		"some begins or ends are unmatched, and their time and events are left out; end each activity in the thread that began it");
	warn_of(phases, warnings, is_short,
		"activities of under 20 us can gain or lose events at their edges, which the intervals do not allow for; mark longer stretches");
	if (set->overflowed)
		op_warn(warnings,
			"phases after the first %d names are left out; send what varies with opmark(), not in the name",
			OP_MAX_PHASES);
}
