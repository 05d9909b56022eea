// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/columns.h"

#include "libop/profile/idle.h"

#include <string.h>

/* Of an estimate: with more than this in slices that the window cuts, say so. */
#define NOTABLE_CUTS 0.25

static bool same_event(const struct op_event *a, const struct op_event *b)
{
	return op_events_count_alike(a, b) && a->count == b->count;
}

static bool share_a_column(const struct op_column_set *set, const struct op_event *known,
			   struct op_event event)
{
	if (set->ignores_counts)
		event.count = known->count;
	if (set->ignores_masks) {
		event.unit_mask = known->unit_mask;
		event.unit_mask_name = known->unit_mask_name;
	}
	return same_event(known, &event);
}

static void merge_mask(struct op_event *merged, const struct op_event *event)
{
	if (op_events_count_alike(merged, event))
		return;
	merged->unit_mask |= event->unit_mask;
	merged->unit_mask_name = NULL;
	merged->unit_mask_description = g_intern_static_string("merged unit masks");
}

/* A run may list one event several times: the n-th listing goes to the n-th such column. */
static unsigned int find_column(struct op_column_set *set, const struct op_run_info *info,
				unsigned int index)
{
	const struct op_event *event = &info->events.at[index];
	unsigned int twins = 0, added = set->length;

	for (unsigned int i = 0; i < index; i++)
		twins += (set->ignores_counts ? op_events_count_alike
					      : same_event)(&info->events.at[i], event);
	for (unsigned int i = 0; i < set->length; i++) {
		struct op_event *known = &set->at[i].event;

		if (share_a_column(set, known, *event) && !twins--) {
			merge_mask(known, event);
			return i;
		}
	}

	set->length++;
	set->at = g_renew(struct op_column, set->at, set->length);
	set->at[added] = (struct op_column){
		.event = *event,
		.set = info->sets[index],
		.total.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	set->sums = g_renew(struct op_column_sums, set->sums, set->length);
	set->sums[added] = (struct op_column_sums){ 0 };
	return added;
}

unsigned int op_column_set_take(struct op_column_set *set, const struct op_run_info *info,
				unsigned int index, unsigned int run)
{
	unsigned int column = find_column(set, info, index);
	struct op_column_sums *sums = &set->sums[column];

	set->at[column].total.filtered |= info->image_filter != NULL;
	sums->omits_idle |= op_omits_idle(info, index);
	/* Merged unit masks bring one run to a column several times. */
	if (sums->last_run != run) {
		set->at[column].runs = set->at[column].runs * 1000003 + run;
		sums->last_run = run;
		sums->nr_runs++;
	}
	return column;
}

/* Whoever lost the end of a run did not choose to record so briefly. */
static void blame_the_cut(GPtrArray *warnings)
{
	for (unsigned int i = 0; i < warnings->len; i++) {
		char *warning = warnings->pdata[i], *remedy = strstr(warning, "record for longer");

		if (!remedy)
			continue;
		*remedy = '\0';
		warnings->pdata[i] = g_strconcat(
			warning, "the recording was cut short, so record it again", NULL);
		g_free(warning);
	}
}

static void finish_column(struct op_column *column, struct op_column_sums *sums,
			  unsigned int nr_runs, bool from_samples)
{
	struct op_total *total = &column->total;

	op_total_compute(total, &column->event, &sums->scaled, &sums->sampled);
	if (op_total_allow_for_cuts(total, &sums->scaled) > NOTABLE_CUTS * total->figure.estimate)
		op_warn(total->warnings,
			"the window is short beside the slices that it cuts, whose counts are shared out by time; widen it");
	op_total_allow_for_flaw(total, sums->flaw);
	if (sums->cut_short)
		blame_the_cut(total->warnings);
	sums->whole = *total;
	if (from_samples || sums->omits_idle)
		op_total_from_samples(total, &sums->whole, &sums->selected, sums->selected_periods);
	if (sums->nr_runs < nr_runs)
		op_warn(total->warnings, "recorded in only %u of the %u runs", sums->nr_runs,
			nr_runs);
}

void op_column_set_finish(struct op_column_set *set, unsigned int nr_runs, bool from_samples)
{
	for (unsigned int i = 0; i < set->length; i++)
		finish_column(&set->at[i], &set->sums[i], nr_runs, from_samples);
}

void op_column_set_clear(struct op_column_set *set)
{
	for (unsigned int i = 0; i < set->length; i++)
		g_ptr_array_unref(set->at[i].total.warnings);
	g_free(set->at);
	g_free(set->sums);
}
