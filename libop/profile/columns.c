// SPDX-License-Identifier: GPL-2.0-or-later
/* Which events of different runs share a column, and what each column comes to. */
#include "libop/estimate/total.h"
#include "libop/profile/part.h"
#include "libop/profile/state.h"

/* Of an estimate: with more than this in slices that the window cuts, say so. */
#define NOTABLE_CUTS 0.25

static bool same_event(const struct op_event *a, const struct op_event *b)
{
	return op_events_count_alike(a, b) && a->count == b->count;
}

/* Counts are mostly chosen automatically, so a merger of machines overlooks them. */
static bool share_a_column(const struct op_profile_state *state, const struct op_event *known,
			   struct op_event event)
{
	if (state->merger)
		event.count = known->count;
	if (state->selection && state->selection->merge & OP_MERGE_UNIT_MASK) {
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
static unsigned int find_column(op_profile *profile, const struct op_run_info *info,
				unsigned int index)
{
	const struct op_event *event = &info->events.at[index];
	struct op_profile_state *state = profile->state;
	unsigned int twins = 0, added = profile->nr_columns;

	for (unsigned int i = 0; i < index; i++)
		twins += (state->merger ? op_events_count_alike : same_event)(&info->events.at[i],
									      event);
	for (unsigned int i = 0; i < profile->nr_columns; i++) {
		struct op_event *known = &profile->columns[i].event;

		if (share_a_column(state, known, *event) && !twins--) {
			merge_mask(known, event);
			return i;
		}
	}

	profile->nr_columns++;
	profile->columns = g_renew(struct op_column, profile->columns, profile->nr_columns);
	profile->columns[added] = (struct op_column){
		.event = *event,
		.set = info->sets[index],
		.total.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	state->sums = g_renew(struct op_column_sums, state->sums, profile->nr_columns);
	state->sums[added] = (struct op_column_sums){ 0 };
	return added;
}

/* Merged unit masks bring one run to a column several times. */
static void count_run(op_profile *profile, unsigned int column)
{
	g_assert(profile->state->sums);

	struct op_column_sums *sums = &profile->state->sums[column];

	if (sums->last_run == profile->nr_runs)
		return;
	profile->columns[column].runs = profile->columns[column].runs * 1000003 + profile->nr_runs;
	sums->last_run = profile->nr_runs;
	sums->nr_runs++;
}

unsigned int op_profile_take_column(op_profile *profile, const struct op_run_info *info,
				    unsigned int index)
{
	unsigned int column = find_column(profile, info, index);

	count_run(profile, column);
	return column;
}

static void finish_column(const op_profile *profile, struct op_column *column,
			  struct op_column_sums *sums)
{
	struct op_total *total = &column->total;

	op_total_compute(total, &column->event, &sums->scaled, &sums->sampled);
	if (op_total_allow_for_cuts(total, &sums->scaled) > NOTABLE_CUTS * total->figure.estimate)
		op_warn(total->warnings,
			"the window is short beside the slices that it cuts, whose counts are shared out by time; widen it");
	sums->whole = *total;
	if (profile->from_samples)
		op_total_from_samples(total, &sums->whole, &sums->selected, sums->selected_periods);
	if (sums->nr_runs < profile->nr_runs)
		op_warn(total->warnings, "recorded in only %u of the %u runs", sums->nr_runs,
			profile->nr_runs);
}

void op_profile_finish_columns(op_profile *profile)
{
	for (unsigned int i = 0; i < profile->nr_columns; i++)
		finish_column(profile, &profile->columns[i], &profile->state->sums[i]);
	op_parts_finish(profile->state->parts, profile);
}
