// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile.h"

#include "libop/merge.h"
#include "libop/part.h"
#include "libop/run_marks.h"
#include "libop/run_walk.h"
#include "libop/scan.h"
#include "libop/time_survey.h"
#include "libop/total.h"

#include <inttypes.h>

struct column_sums {
	struct op_scaled scaled;
	struct op_tally sampled, selected;
	uint64_t selected_periods;
	struct op_total whole;
	unsigned int nr_runs, last_run;
};

struct op_profile_state {
	op_selection *selection; /* or NULL */
	op_merger *merger;	 /* NULL with one session directory */
	op_time_survey *survey;	 /* NULL unless there is a window or a timeline */
	op_binner *binner;	 /* or NULL */
	op_name_pool *names;
	GHashTable *parts;
	op_phase_set *phases;
	bool in_capture;	      /* some run is */
	GError *capture_failure;      /* why another is not */
	bool has_marks, misses_marks; /* among those selected */
	struct column_sums *sums;     /* lines up with the columns */
	uint64_t lanes_seen;
	uint64_t lost[OP_NR_LOSS_CAUSES];
};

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
	op_timeline_clear(&profile->timeline);
	op_phase_set_free(profile->state->phases);
	op_name_pool_free(profile->state->names);
	g_free(profile->state->sums);
	g_free(profile->state);
	g_free(profile);
}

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
	state->sums = g_renew(struct column_sums, state->sums, profile->nr_columns);
	state->sums[added] = (struct column_sums){ 0 };
	return added;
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

/* Merged unit masks bring one run to a column several times. */
static void count_run(op_profile *profile, unsigned int column)
{
	g_assert(profile->state->sums);

	struct column_sums *sums = &profile->state->sums[column];

	if (sums->last_run == profile->nr_runs)
		return;
	profile->columns[column].runs = profile->columns[column].runs * 1000003 + profile->nr_runs;
	sums->last_run = profile->nr_runs;
	sums->nr_runs++;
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
		.binner = state->binner,
		.lanes_seen = &state->lanes_seen,
	};

	if (!profile->nr_runs++)
		profile->info = *info;
	profile->info.wall_start = MIN(profile->info.wall_start, info->wall_start);
	scan.separate = profile->info.separate;
	if ((scan.separate ^ info->separate) & (OP_SEPARATE_CPU | OP_SEPARATE_THREAD) && scan.parts)
		op_warn(profile->warnings,
			"the runs differ in --separate, so all are divided as the first was; use opcontrol --reset to start afresh");
	profile->info.metrics = info->metrics ?: profile->info.metrics;
	profile->info.shows_metrics |= info->shows_metrics;
	for (unsigned int i = 0; i < info->events.length; i++)
		if (keeps_event(state, &info->events.at[i]))
			scan.events |= OP_BIT(i);
	op_for_each_bit(i, scan.events) {
		scan.targets[i].column = find_column(profile, info, i);
		count_run(profile, scan.targets[i].column);
	}
	op_for_each_bit(i, scan.events) {
		struct column_sums *sums = &state->sums[scan.targets[i].column];

		if (info->image_filter)
			profile->columns[scan.targets[i].column].total.filtered = true;
		scan.targets[i].scaled = &sums->scaled;
		scan.targets[i].sampled = &sums->sampled;
		scan.targets[i].selected = &sums->selected;
		scan.targets[i].selected_periods = &sums->selected_periods;
	}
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

	add_run(adding->profile, reader, adding->visitor);
}

/* Without a @name, the sessions that the selection picks. */
bool op_profile_add_session(op_profile *profile, const char *dir, const char *name,
			    const struct op_visitor *visitor, GError **error)
{
	struct adding adding = { profile, visitor };
	struct op_run_walk walk = { visit_run, &adding, profile->warnings, profile->nr_runs,
				    false };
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
		g_ptr_array_add(profile->warnings,
				g_strdup_printf("%" PRIu64
						" samples were lost (totals are unaffected): %s",
						lost, reasons[cause]));
	}
}

static void warn_of_lost_marks(op_profile *profile)
{
	g_autofree char *number = profile->lost_marks
					  ? g_strdup_printf("%" PRIu64, profile->lost_marks)
					  : g_strdup("some");

	g_ptr_array_add(
		profile->warnings,
		g_strdup_printf(
			"%s marks were lost, and nothing is paired across a loss, so phases read low; mark less often",
			number));
}

void op_profile_finish(op_profile *profile)
{
	add_loss_warnings(profile);
	if (profile->state->misses_marks)
		warn_of_lost_marks(profile);
	for (unsigned int i = 0; i < profile->nr_columns; i++) {
		struct op_column *column = &profile->columns[i];
		struct column_sums *sums = &profile->state->sums[i];

		op_total_compute(&column->total, &column->event, &sums->scaled, &sums->sampled);
		sums->whole = column->total;
		if (profile->from_samples)
			op_total_from_samples(&column->total, &sums->whole, &sums->selected,
					      sums->selected_periods);
		if (sums->nr_runs < profile->nr_runs)
			g_ptr_array_add(column->total.warnings,
					g_strdup_printf("recorded in only %u of the %u runs",
							sums->nr_runs, profile->nr_runs));
	}
	op_parts_finish(profile->state->parts, profile);
	op_phase_set_finish(profile->state->phases, profile);
	if (profile->state->binner)
		op_binner_finish(profile->state->binner, profile);
}

/* A run without slices or samples is not the selection's fault, unless that asked for some. */
static bool selects_nothing(const op_profile *profile)
{
	bool needs_slices = op_selection_splits_slices(profile->state->selection, false, false);

	for (unsigned int i = 0; i < profile->nr_columns; i++) {
		const struct column_sums *sums = &profile->state->sums[i];

		if (profile->from_samples
			    ? sums->selected.samples
			    : sums->scaled.ns > 0 || sums->scaled.slices || !needs_slices)
			return false;
	}
	return true;
}

static bool check_capture(const op_profile *profile, GError **error)
{
	struct op_profile_state *state = profile->state;

	if (!state->selection->capture || state->in_capture)
		return true;
	if (!state->capture_failure)
		return op_fail(
			error, OP_ERROR_INPUT,
			"the capture is of no use here; it serves reports on marks and phases, of a session recorded with --marks=bus:, output: or direct:");
	g_propagate_error(error, g_steal_pointer(&state->capture_failure));
	return false;
}

static void warn_of_builds(op_profile *profile)
{
	g_autofree char *names = op_name_pool_rebuilt(profile->state->names);

	if (names)
		op_warn(profile->warnings,
			"the sessions have different builds of %s, whose functions are listed apart",
			names);
}

static bool add_dirs(op_profile *profile, const char *const *dirs, const struct op_visitor *visitor,
		     GError **error)
{
	struct op_profile_state *state = profile->state;

	if (dirs[1]) {
		state->merger = op_merger_new(dirs, state->selection, profile->warnings, error);
		if (!state->merger)
			return false;
	}
	for (; *dirs; dirs++)
		if (!op_profile_add_session(profile, *dirs, NULL, visitor, error))
			return false;
	if (state->merger)
		warn_of_builds(profile);
	return true;
}

static bool plan_time(op_profile *profile, const char *const *dirs,
		      const struct op_visitor *visitor, GError **error)
{
	struct op_profile_state *state = profile->state;

	if (!visitor || !visitor->timeline_bins)
		return true;
	state->survey = op_time_survey_new(dirs, state->selection, error);
	if (!state->survey)
		return false;

	uint64_t step =
		visitor->timeline_step_ns
			?: op_timeline_step(state->survey->recorded, state->survey->origin,
					    state->survey->round_ns, visitor->timeline_bins);

	state->binner = op_binner_new(state->survey->origin, step);
	return true;
}

op_profile *op_profile_load(const char *const *dirs, op_selection *selection,
			    const struct op_visitor *visitor, GError **error)
{
	g_autoptr(op_profile) profile = op_profile_new();

	profile->state->selection = selection;
	if (!plan_time(profile, dirs, visitor, error) || !add_dirs(profile, dirs, visitor, error))
		return NULL;
	if (!check_capture(profile, error))
		return NULL;
	if (!profile->state->has_marks && selects_nothing(profile)) {
		op_selection_fail_empty(selection, error);
		return NULL;
	}
	op_profile_finish(profile);
	return g_steal_pointer(&profile);
}
