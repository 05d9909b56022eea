// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/profile.h"

#include "libop/profile/part.h"
#include "libop/profile/run_marks.h"
#include "libop/profile/run_walk.h"
#include "libop/profile/scan.h"
#include "libop/profile/state.h"

#include <inttypes.h>

op_profile *op_profile_new(void)
{
	op_profile *profile = g_new0(op_profile, 1);

	profile->complete = true;
	profile->warnings = g_ptr_array_new_with_free_func(g_free);
	profile->state = g_new0(struct op_profile_state, 1);
	profile->state->names = op_name_pool_new();
	profile->state->parts = op_parts_new();
	profile->parts = g_ptr_array_new();
	profile->state->phases = op_phase_set_new();
	profile->phases = g_ptr_array_new();
	return profile;
}

void op_profile_free(op_profile *profile)
{
	for (unsigned int i = 0; i < profile->nr_columns; i++)
		g_ptr_array_unref(profile->columns[i].total.warnings);
	g_free(profile->columns);
	g_ptr_array_unref(profile->warnings);
	g_ptr_array_unref(profile->parts);
	g_hash_table_unref(profile->state->parts);
	g_ptr_array_unref(profile->phases);
	g_clear_error(&profile->state->capture_failure);
	g_clear_pointer(&profile->state->merger, op_merger_free);
	g_clear_pointer(&profile->state->survey, op_time_survey_free);
	g_clear_pointer(&profile->state->binner, op_binner_free);
	g_clear_pointer(&profile->state->window, g_array_unref);
	g_clear_pointer(&profile->window, g_array_unref);
	op_timeline_clear(&profile->timeline);
	op_phase_set_free(profile->state->phases);
	op_name_pool_free(profile->state->names);
	g_free(profile->state->sums);
	g_free(profile->state);
	g_free(profile);
}

static void add_status(op_profile *profile, const struct op_scan *scan)
{
	const struct op_run_status *status = op_run_reader_status(scan->reader);

	profile->complete &= status->complete;
	for (int cause = 0; cause < OP_NR_LOSS_CAUSES; cause++)
		profile->state->lost[cause] += status->lost[cause];
	for (unsigned int i = 0; i < status->notes->len; i++) {
		const struct op_note *note = &g_array_index(status->notes, struct op_note, i);

		if (!note->events)
			op_warn(profile->warnings, "%s", note->text);
		op_for_each_bit(event, note->events & scan->events)
			op_warn(profile->columns[scan->targets[event].column].total.warnings, "%s",
				note->text);
	}
}

static op_activities *add_marks(op_profile *profile, op_run_reader *reader,
				const struct op_visitor *visitor)
{
	struct op_profile_state *state = profile->state;
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct op_run_marks marks = {
		.reader = reader,
		.visitor = visitor,
		.selection = state->selection,
		.window = state->window,
		.warnings = warnings,
	};

	op_run_marks_load(&marks, state->phases);
	profile->lost_marks += marks.lost;
	state->has_marks |= marks.any_selected;
	state->misses_marks |= marks.has_gaps;
	state->in_capture |= marks.in_capture;
	for (guint i = 0; i < warnings->len; i++)
		op_warn(profile->warnings, "%s", (char *)warnings->pdata[i]);
	if (marks.capture_failure) {
		op_warn(profile->warnings, "%s", marks.capture_failure->message);
		g_clear_error(&state->capture_failure);
		state->capture_failure = marks.capture_failure;
	}
	return marks.activities;
}

static bool keeps_event(const struct op_profile_state *state, const struct op_event *event)
{
	return (!state->selection || op_selection_keeps_event(state->selection, event)) &&
	       (!state->merger || op_merger_shares(state->merger, event));
}

static void set_targets(op_profile *profile, struct op_scan *scan)
{
	const struct op_run_info *info = op_run_reader_info(scan->reader);
	struct op_profile_state *state = profile->state;

	for (unsigned int i = 0; i < info->events.length; i++)
		if (keeps_event(state, &info->events.at[i]))
			scan->events |= OP_BIT(i);
	op_for_each_bit(i, scan->events)
		scan->targets[i].column = op_profile_take_column(profile, info, i);
	op_for_each_bit(i, scan->events) {
		struct op_column_sums *sums = &state->sums[scan->targets[i].column];

		if (info->image_filter)
			profile->columns[scan->targets[i].column].total.filtered = true;
		scan->targets[i].scaled = &sums->scaled;
		scan->targets[i].sampled = &sums->sampled;
		scan->targets[i].selected = &sums->selected;
		scan->targets[i].selected_periods = &sums->selected_periods;
	}
}

static void add_run(op_profile *profile, op_run_reader *reader, const struct op_visitor *visitor)
{
	const struct op_run_info *info = op_run_reader_info(reader);
	struct op_profile_state *state = profile->state;
	g_autoptr(op_activities) activities = add_marks(profile, reader, visitor);
	struct op_scan scan = {
		.activities = activities,
		.reader = reader,
		.names = state->names,
		.visitor = visitor && visitor->hit ? visitor : NULL,
		.selection = state->selection,
		.parts = visitor && visitor->wants_parts ? state->parts : NULL,
		.window = state->window,
		.binner = state->binner,
		.lanes_seen = &state->lanes_seen,
	};

	if (!profile->nr_runs++)
		profile->info = *info;
	profile->info.wall_start = MIN(profile->info.wall_start,
				       state->survey ? state->survey->origin : info->wall_start);
	scan.separate = profile->info.separate;
	if ((scan.separate ^ info->separate) & (OP_SEPARATE_CPU | OP_SEPARATE_THREAD) && scan.parts)
		op_warn(profile->warnings,
			"the runs differ in --separate, so all are divided as the first was; use opcontrol --reset to start afresh");
	if ((profile->info.scope == OP_SCOPE_SYSTEM) != (info->scope == OP_SCOPE_SYSTEM))
		op_warn(profile->warnings,
			"only some of the runs cover the whole system, and all are added up; report each kind by itself");
	profile->info.metrics = info->metrics ?: profile->info.metrics;
	profile->info.shows_metrics |= info->shows_metrics;
	set_targets(profile, &scan);
	profile->from_samples |= op_scan_splits_slices(&scan);
	profile->elapsed_ns += op_scan_run(&scan);
	add_status(profile, &scan);
}

struct adding {
	op_profile *profile;
	const struct op_visitor *visitor;
};

static void visit_run(void *context, op_run_reader *reader)
{
	const struct adding *adding = context;
	struct op_profile_state *state = adding->profile->state;

	state->nr_runs_seen++;
	if (!state->window ||
	    op_time_survey_run_meets(state->survey, op_run_reader_info(reader), state->window))
		add_run(adding->profile, reader, adding->visitor);
	else if (!op_run_reader_status(reader)->complete)
		op_warn(adding->profile->warnings,
			"a run that seems to lie outside the window is incomplete, and what is missing may not");
}

/* Without a @name, the sessions that the selection picks. */
bool op_profile_add_session(op_profile *profile, const char *dir, const char *name,
			    const struct op_visitor *visitor, GError **error)
{
	struct adding adding = { profile, visitor };
	struct op_run_walk walk = { visit_run, &adding, profile->warnings,
				    profile->state->nr_runs_seen, false };
	bool added = name ? op_walk_session(&walk, dir, name, error)
			  : op_walk_dir(&walk, dir, profile->state->selection, error);

	profile->complete &= !walk.missed_runs;
	return added;
}

static void add_loss_warnings(op_profile *profile)
{
	static const char *const reasons[OP_NR_LOSS_CAUSES] = {
		[OP_LOSS_BUFFER_FULL] = "the kernel's buffer was full; raise the events' counts",
		[OP_LOSS_COLLECTOR_BEHIND] = "the collector fell behind; raise the events' counts",
		[OP_LOSS_OUTSIDE_SLICE] = "they fell outside their events' slices",
	};

	for (int cause = 0; cause < OP_NR_LOSS_CAUSES; cause++) {
		uint64_t lost = profile->state->lost[cause];

		if (!lost || !reasons[cause])
			continue;
		profile->lost_samples += lost;
		op_warn(profile->warnings,
			"%" PRIu64 " samples were lost%s (totals are unaffected): %s", lost,
			profile->window ? " in or around the window" : "", reasons[cause]);
	}
}

static void warn_of_lost_marks(op_profile *profile)
{
	g_autofree char *number = profile->lost_marks
					  ? g_strdup_printf("%" PRIu64, profile->lost_marks)
					  : g_strdup("some");

	op_warn(profile->warnings,
		"%s marks were lost, and nothing is paired across a loss, so phases read low%s",
		number, profile->lost_marks || profile->complete ? "; mark less often" : "");
}

void op_profile_finish(op_profile *profile)
{
	add_loss_warnings(profile);
	if (profile->state->misses_marks)
		warn_of_lost_marks(profile);
	op_profile_finish_columns(profile);
	op_phase_set_finish(profile->state->phases, profile);
	if (profile->state->binner)
		op_binner_finish(profile->state->binner, profile);
}
