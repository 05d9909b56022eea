// SPDX-License-Identifier: GPL-2.0-or-later
/* The steps from a specification to a finished profile, and the ways in which they fail. */
#include "libop/profile/state.h"
#include "libop/profile/window.h"

#include <inttypes.h>

/* Each takes some 10 KB with 32 events. */
#define MAX_BINS 20000

bool op_profile_blame_damage(const op_profile *profile, GError **error)
{
	const op_time_survey *survey = profile->state->survey;

	if (!profile->complete || (survey && !survey->complete))
		g_prefix_error(error, "the recording is incomplete, and in what could be read: ");
	return false;
}

/* A run without slices or samples is not the selection's fault, unless that asked for some. */
static bool selects_nothing(const op_profile *profile)
{
	bool needs_slices = op_selection_splits_slices(profile->state->selection, false, false);

	for (unsigned int i = 0; i < profile->nr_columns; i++) {
		const struct op_column_sums *sums = &profile->state->sums[i];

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

static bool plan_window(op_profile *profile, GError **error)
{
	struct op_profile_state *state = profile->state;
	g_autoptr(GArray) span = op_stretches_new();

	state->window = op_window_resolve(state->selection->times, state->survey, error);
	if (!state->window)
		return op_profile_blame_damage(profile, error);
	op_stretches_add(span, op_time_survey_span(state->survey));
	profile->window = op_stretches_common(state->window, span);
	return true;
}

static bool plan_timeline(struct op_profile_state *state, const struct op_visitor *visitor,
			  GError **error)
{
	const op_time_survey *survey = state->survey;
	g_autoptr(GArray) shown = state->window
					  ? op_stretches_common(survey->recorded, state->window)
					  : g_array_ref(survey->recorded);
	uint64_t step = visitor->timeline_step_ns
				?: op_timeline_step(shown, survey->origin, survey->round_ns,
						    visitor->timeline_bins);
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

static bool plan_time(op_profile *profile, const char *const *dirs,
		      const struct op_visitor *visitor, GError **error)
{
	struct op_profile_state *state = profile->state;
	bool has_window = state->selection->times->len;
	bool has_timeline = visitor && (visitor->timeline_bins || visitor->timeline_step_ns);

	if (!has_window && !has_timeline)
		return true;
	state->survey = op_time_survey_new(dirs, state->selection, error);
	return state->survey && (!has_window || plan_window(profile, error)) &&
	       (!has_timeline || plan_timeline(state, visitor, error));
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
		op_profile_blame_damage(profile, error);
		return NULL;
	}
	op_profile_finish(profile);
	return g_steal_pointer(&profile);
}
