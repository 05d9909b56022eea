// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/profile.h"

#include "libop/estimate/piece.h"
#include "libop/profile/merge.h"
#include "libop/profile/part.h"
#include "libop/profile/run_marks.h"
#include "libop/profile/run_walk.h"
#include "libop/profile/scan.h"
#include "libop/profile/window.h"

#include <inttypes.h>

/* Each takes some 10 KB with 32 events. */
#define MAX_BINS 20000

struct op_profile_state {
	op_profile_spec *selection;
	const struct op_visitor *visitor;
	GPtrArray *sessions;	/* of struct op_listed_session */
	op_merger *merger;	/* NULL with one session directory */
	op_time_survey *survey; /* NULL unless there is a window or a timeline */
	GArray *window;		/* as asked for, which may be beyond the recording; or NULL */
	op_binner *binner;	/* or NULL */
	op_name_pool *names;
	op_late_names *late_names; /* NULL unless the visitor has a finder */
	op_inlines *inlines;	   /* NULL unless it has a use for them too */
	GHashTable *parts;
	op_phase_set *phases;
	bool in_capture;	      /* some run is */
	GError *capture_failure;      /* why another is not */
	bool has_marks, misses_marks; /* among those selected */
	struct op_column_set columns;
	uint64_t lanes_seen;
	uint64_t last_origin; /* the wall_origin of the run that was added last */
	uint64_t lost[OP_NR_LOSS_CAUSES];
};

static void clear_session(void *data)
{
	struct op_profiled_session *session = data;

	g_free(session->path);
	g_ptr_array_unref(session->commands);
}

static op_profile *profile_new(op_profile_spec *selection, const struct op_visitor *visitor)
{
	op_profile *profile = g_new0(op_profile, 1);

	profile->start = UINT64_MAX;
	profile->complete = true;
	profile->sessions = g_array_new(false, false, sizeof(struct op_profiled_session));
	g_array_set_clear_func(profile->sessions, clear_session);
	profile->warnings = g_ptr_array_new_with_free_func(g_free);
	profile->state = g_new0(struct op_profile_state, 1);
	profile->state->selection = selection;
	profile->state->visitor = visitor;
	profile->state->columns.ignores_masks = selection->merge & OP_MERGE_UNIT_MASK;
	profile->state->names = op_name_pool_new();
	if (visitor->finder)
		profile->state->late_names = op_late_names_new(
			visitor->finder, profile->state->names, profile->warnings);
	profile->state->parts = op_parts_new();
	profile->parts = g_ptr_array_new();
	profile->state->phases = op_phase_set_new();
	profile->phases = g_ptr_array_new();
	return profile;
}

void op_profile_free(op_profile *profile)
{
	op_column_set_clear(&profile->state->columns);
	g_clear_pointer(&profile->state->sessions, g_ptr_array_unref);
	g_array_unref(profile->sessions);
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
	g_clear_pointer(&profile->state->inlines, op_inlines_free);
	g_clear_pointer(&profile->state->late_names, op_late_names_free);
	op_name_pool_free(profile->state->names);
	g_free(profile->state);
	g_free(profile);
}

static void add_note(op_profile *profile, const struct op_scan *scan, const struct op_note *note)
{
	profile->complete &= !note->flaw.lacks;
	if (!note->events)
		op_warn(profile->warnings, "%s", note->text);
	op_for_each_bit(event, (note->events ?: UINT32_MAX) & scan->events) {
		unsigned int column = scan->columns[event];

		op_flaw_add(&scan->sums[column].flaw, note->flaw);
		if (note->events)
			op_warn(profile->columns[column].total.warnings, "%s", note->text);
	}
}

static struct op_profiled_session *last_session(const op_profile *profile)
{
	return &g_array_index(profile->sessions, struct op_profiled_session,
			      profile->sessions->len - 1);
}

static void add_command(struct op_profiled_session *session, const char *command)
{
	if (command && *command &&
	    !g_ptr_array_find(session->commands, g_intern_string(command), NULL))
		g_ptr_array_add(session->commands, (void *)g_intern_string(command));
}

static void add_status(op_profile *profile, const struct op_scan *scan)
{
	const struct op_run_status *status = op_run_reader_status(scan->reader);

	last_session(profile)->damaged |= !status->complete;
	op_for_each_bit(event, scan->events)
		scan->sums[scan->columns[event]].cut_short |= !status->complete;
	for (int cause = 0; cause < OP_NR_LOSS_CAUSES; cause++)
		profile->state->lost[cause] += status->lost[cause];
	for (unsigned int i = 0; i < status->notes->len; i++)
		add_note(profile, scan, &g_array_index(status->notes, struct op_note, i));
}

static op_activities *add_marks(op_profile *profile, op_run_reader *reader)
{
	struct op_profile_state *state = profile->state;
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct op_run_marks marks = {
		.reader = reader,
		.visitor = state->visitor,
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

static bool keeps_event(const struct op_profile_state *state, const struct op_event_list *events,
			const struct op_event *event)
{
	return op_profile_spec_keeps_event(state->selection, events, event) &&
	       (!state->merger || op_merger_shares(state->merger, event));
}

static void choose_columns(op_profile *profile, struct op_scan *scan)
{
	const struct op_run_info *info = op_run_reader_info(scan->reader);
	struct op_profile_state *state = profile->state;

	for (unsigned int i = 0; i < info->events.length; i++)
		if (keeps_event(state, &info->events, &info->events.at[i]))
			scan->events |= OP_BIT(i);
	op_for_each_bit(i, scan->events)
		scan->columns[i] = op_column_set_take(&state->columns, info, i, profile->nr_runs);
	scan->sums = state->columns.sums;
	profile->columns = state->columns.at;
	profile->nr_columns = state->columns.length;
}

static void check_scope(op_profile *profile, const op_run_reader *reader)
{
	const struct op_run_info *first = &profile->info, *info = op_run_reader_info(reader);

	if ((first->scope == OP_SCOPE_SYSTEM) != (info->scope == OP_SCOPE_SYSTEM))
		op_warn(profile->warnings,
			"only some of the runs cover the whole system, and all are added up; report each kind by itself");
	else if (first->cgroup != info->cgroup)
		op_warn(profile->warnings,
			"the runs are not all of the same cgroup, and all are added up; report each by itself");
	if (op_profile_spec_misses_cgroups(profile->state->selection,
					   op_run_reader_has_cgroups(reader)))
		op_warn(profile->warnings,
			"some of the runs hold no cgroups, so cgroup: selects nothing of them");
}

static bool is_rerun(const struct op_run_info *first, const struct op_run_info *info)
{
	if (!info->command || !*info->command || info->scope == OP_SCOPE_PROCESS ||
	    info->scope != first->scope || g_strcmp0(info->command, first->command) != 0 ||
	    info->events.length != first->events.length)
		return false;
	for (unsigned int i = 0; i < info->events.length; i++)
		if (!op_events_count_alike(&info->events.at[i], &first->events.at[i]))
			return false;
	return true;
}

static void add_run(void *context, op_run_reader *reader)
{
	op_profile *profile = context;
	const struct op_run_info *info = op_run_reader_info(reader);
	struct op_profile_state *state = profile->state;
	g_autoptr(op_activities) activities = add_marks(profile, reader);
	struct op_scan scan = {
		.activities = activities,
		.reader = reader,
		.names = state->names,
		.late_names = state->late_names,
		.inlines = state->inlines,
		.visitor = state->visitor->hit ? state->visitor : NULL,
		.selection = state->selection,
		.parts = state->visitor->wants_parts ? state->parts : NULL,
		.window = state->window,
		.binner = state->binner,
		.expense = &profile->expense,
		.lanes_seen = &state->lanes_seen,
	};

	if (!profile->nr_runs)
		profile->info = *info;
	/* The segments of a recording make one run. */
	profile->nr_runs += !info->continues || info->wall_origin != state->last_origin;
	state->last_origin = info->wall_origin;
	profile->info.wall_start =
		MIN(profile->info.wall_start,
		    state->survey ? state->survey->origin : op_wall_origin(info));
	profile->start = MIN(profile->start, info->wall_start);
	scan.separate = profile->info.separate;
	if ((scan.separate ^ info->separate) & (OP_SEPARATE_CPU | OP_SEPARATE_THREAD) && scan.parts)
		op_warn(profile->warnings,
			"the runs differ in --separate, so all are divided as the first was; use opcontrol --reset to start afresh");
	check_scope(profile, reader);
	add_command(last_session(profile), info->command);
	profile->runs_differ |= state->window || info->continues || !is_rerun(&profile->info, info);
	profile->info.metrics = info->metrics ?: profile->info.metrics;
	if (info->formulas.length)
		profile->info.formulas = info->formulas;
	profile->info.shows_metrics |= info->shows_metrics;
	choose_columns(profile, &scan);
	profile->from_samples |= op_scan_splits_slices(&scan);
	profile->elapsed_ns += op_scan_run(&scan);
	add_status(profile, &scan);
}

static struct op_run_walk new_walk(const struct op_profile_state *state,
				   void (*visit)(void *, op_run_reader *), void *context,
				   GPtrArray *warnings)
{
	return (struct op_run_walk){ visit, context, warnings, .only = state->selection->only_run,
				     .window = state->window };
}

static void survey_inlines(void *inlines, op_run_reader *reader)
{
	op_inlines_survey(inlines, reader);
}

static bool find_inlines(op_profile *profile, GError **error)
{
	struct op_profile_state *state = profile->state;
	const struct op_visitor *visitor = state->visitor;
	g_autoptr(GPtrArray) unheeded = g_ptr_array_new_with_free_func(g_free);

	if (!visitor->finder || !visitor->hit || visitor->skips_dwarf ||
	    !(visitor->wants_stacks || visitor->credits_inlined))
		return true;
	state->inlines = op_inlines_new(visitor->finder, state->names, visitor->wants_lines);

	struct op_run_walk walk = new_walk(state, survey_inlines, state->inlines, unheeded);

	if (!op_walk_sessions(&walk, state->sessions, error))
		return false;
	op_inlines_look_up(state->inlines, profile->warnings);
	return true;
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
		number, profile->lost_marks || !profile->damaged ? "; mark less often" : "");
}

static void finish(op_profile *profile)
{
	struct op_profile_state *state = profile->state;
	const op_binary_finder *finder = state->visitor->finder;

	if (finder && op_binary_finder_failure(finder))
		op_warn(profile->warnings, "%s", op_binary_finder_failure(finder));
	add_loss_warnings(profile);
	if (state->misses_marks)
		warn_of_lost_marks(profile);
	op_column_set_finish(&state->columns, profile->nr_runs, profile->from_samples);
	op_parts_finish(state->parts, &state->columns, profile->parts);
	op_phase_set_finish(state->phases, &state->columns, profile->phases, profile->warnings);
	if (state->binner)
		op_binner_finish(state->binner, &state->columns, profile->from_samples,
				 &profile->timeline);
}

bool op_profile_blame_damage(const op_profile *profile, GError **error)
{
	const op_time_survey *survey = profile->state->survey;

	if (profile->damaged || (survey && !survey->complete))
		g_prefix_error(error, "the recording is incomplete, and in what could be read: ");
	return false;
}

/* A run without slices or samples is not the selection's fault, unless that asked for some. */
static bool selects_nothing(const op_profile *profile)
{
	bool needs_slices = op_profile_spec_splits_slices(profile->state->selection, false, false);

	for (unsigned int i = 0; i < profile->nr_columns; i++) {
		const struct op_column_sums *sums = &profile->state->columns.sums[i];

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

static bool plan_merger(op_profile *profile, GError **error)
{
	struct op_profile_state *state = profile->state;

	/* Counts are mostly chosen automatically, so a merger of machines overlooks them. */
	state->columns.ignores_counts = true;
	state->merger = op_merger_new(state->sessions, state->selection, profile->warnings, error);
	return state->merger;
}

/* Takes the spans of runs that are @gone out of the window that reports name. */
static void narrow_window(op_profile *profile, const GArray *gone)
{
	for (guint i = 0; profile->window && i < gone->len; i++) {
		g_autoptr(GArray) window = profile->window;
		g_autoptr(GArray) rest = op_stretches_new();

		op_stretches_add(rest, (struct op_stretch){ 0, op_stretch_at(gone, i).start });
		op_stretches_add(rest,
				 (struct op_stretch){ op_stretch_at(gone, i).end, UINT64_MAX });
		profile->window = op_stretches_common(window, rest);
	}
}

static bool add_session(op_profile *profile, struct op_run_walk *walk,
			struct op_listed_session *listed, GError **error)
{
	struct op_profiled_session session = {
		.path = g_build_filename(listed->dir, "samples", listed->name, NULL),
		.commands = g_ptr_array_new(),
	};

	g_array_append_val(profile->sessions, session);
	walk->missed_runs = false;
	if (!op_walk_session(walk, listed, error))
		return false;
	last_session(profile)->damaged |= walk->missed_runs;
	profile->damaged |= last_session(profile)->damaged;
	return true;
}

static bool add_runs(op_profile *profile, GError **error)
{
	struct op_run_walk walk = new_walk(profile->state, add_run, profile, profile->warnings);
	g_autoptr(GArray) gone = op_stretches_new();

	walk.gone = gone;
	for (guint i = 0; i < profile->state->sessions->len; i++)
		if (!add_session(profile, &walk, profile->state->sessions->pdata[i], error))
			return false;
	narrow_window(profile, gone);
	if (walk.nr_gone && (!walk.nr_runs || (profile->window && !profile->window->len)))
		return op_fail(
			error, OP_ERROR_BUSY,
			"what was selected was dropped while it was being read; choose a later time");
	if (walk.nr_gone)
		op_warn(profile->warnings,
			"some of the oldest data was dropped while it was being read; its time is left out");
	profile->complete &= !profile->damaged;
	if (profile->state->merger)
		warn_of_builds(profile);
	return true;
}

static bool plan_window(op_profile *profile, GError **error)
{
	struct op_profile_state *state = profile->state;
	g_autoptr(GArray) span = op_stretches_new();

	state->window = op_window_resolve(state->selection->times, state->survey, error);
	if (!state->window)
		return op_profile_blame_damage(profile, error);
	op_window_warn(state->window, state->survey, profile->warnings);
	op_stretches_add(span, op_time_survey_span(state->survey));
	profile->window = op_stretches_common(state->window, span);
	return true;
}

/*
 * Turns stretch on a large machine, so the interval that was asked for is only their least. Without
 * rotation, what limits a bin is the slice that is cut at either end.
 */
static void note_round(void *context, op_run_reader *reader)
{
	const struct op_run_info *info = op_run_reader_info(reader);
	uint64_t *longest = context, nr_slices = 0, ns = 0;
	const struct op_chunk *chunk;

	while ((chunk = op_run_reader_next(reader, false))) {
		for (uint32_t i = 0; i < chunk->nr_slices; i++)
			ns += op_stretch_ns(op_slice_wall(info, &chunk->slices[i]));
		nr_slices += chunk->nr_slices;
	}
	ns /= MAX(nr_slices, 1);
	ns = info->nr_sets > 1 ? info->nr_sets * MAX(info->interval_ns, ns) : 2 * ns;
	*longest = MAX(*longest, ns);
}

static bool plan_timeline(struct op_profile_state *state, GError **error)
{
	g_autoptr(GPtrArray) unheeded = g_ptr_array_new_with_free_func(g_free);
	uint64_t round_ns = 0;
	struct op_run_walk walk = new_walk(state, note_round, &round_ns, unheeded);

	if (!state->visitor->timeline_step_ns && !op_walk_sessions(&walk, state->sessions, error))
		return false;

	const op_time_survey *survey = state->survey;
	g_autoptr(GArray) shown = state->window
					  ? op_stretches_common(survey->recorded, state->window)
					  : g_array_ref(survey->recorded);
	uint64_t step = state->visitor->timeline_step_ns
				?: op_timeline_step(shown, survey->origin, round_ns,
						    state->visitor->timeline_bins);
	uint64_t nr_bins = op_timeline_count_bins(shown, survey->origin, step);

	if (nr_bins > MAX_BINS) {
		g_autofree char *least =
			op_format_step(op_timeline_step(shown, survey->origin, 0, MAX_BINS));

		return op_fail(
			error, OP_ERROR_INPUT,
			"that step gives %" PRIu64
			" bins, and the limit is %d; use --timeline=%s or more, or choose a part with time:FROM-TO",
			nr_bins, MAX_BINS, least);
	}
	state->binner = op_binner_new(survey->origin, step, state->window);
	return true;
}

static bool plan_time(op_profile *profile, GError **error)
{
	struct op_profile_state *state = profile->state;
	bool has_window = state->selection->times->len;
	bool has_timeline = state->visitor->timeline_bins || state->visitor->timeline_step_ns;

	if (!has_window && !has_timeline)
		return true;
	state->survey = op_time_survey_new(state->sessions,
					   op_window_earliest(state->selection->times), error);
	return state->survey && (!has_window || plan_window(profile, error)) &&
	       (!has_timeline || plan_timeline(state, error));
}

op_profile *op_profile_load(const char *const *dirs, op_profile_spec *selection,
			    const struct op_visitor *visitor, GError **error)
{
	g_autoptr(op_profile) profile = profile_new(selection, visitor);

	profile->state->sessions = op_list_sessions(dirs, selection, error);
	if (!profile->state->sessions || !plan_time(profile, error) ||
	    (dirs[1] && !plan_merger(profile, error)) || !find_inlines(profile, error) ||
	    !add_runs(profile, error) || !check_capture(profile, error))
		return NULL;
	if (!profile->state->has_marks && selects_nothing(profile)) {
		op_profile_spec_fail_empty(selection, error);
		op_profile_blame_damage(profile, error);
		return NULL;
	}
	finish(profile);
	return g_steal_pointer(&profile);
}

uint64_t op_profile_turn_ns(const op_profile *profile)
{
	double mean = profile->expense.lanes_ns / (profile->expense.turns + 1);

	if (profile->info.interval_ns || profile->info.nr_sets == 1)
		return profile->info.interval_ns ?: OP_NS_PER_MS;
	return (uint64_t)(MIN(mean, (double)OP_END_OF_TIME) / 10000 + 0.5) * 10000;
}
