// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/time_survey.h"

#include "libop/estimate/piece.h"
#include "libop/profile/run_walk.h"

/*
 * Turns stretch on a large machine, so the interval that was asked for is only their least. Without
 * rotation, what limits a bin is the slice that is cut at either end.
 */
static uint64_t round_of(const struct op_run_info *info, uint64_t slice_ns)
{
	return info->nr_sets > 1 ? info->nr_sets * MAX(info->interval_ns, slice_ns) : 2 * slice_ns;
}

static void note_run(void *context, op_run_reader *reader)
{
	const struct op_run_info *info = op_run_reader_info(reader);
	struct op_stretch run = { info->wall_start, info->wall_start };
	uint64_t first = UINT64_MAX, nr_slices = 0, slices_ns = 0;
	op_time_survey *survey = context;
	const struct op_chunk *chunk;

	while ((chunk = op_run_reader_next(reader, false))) {
		for (uint32_t i = 0; i < chunk->nr_slices; i++) {
			struct op_stretch wall = op_slice_wall(info, &chunk->slices[i]);

			first = MIN(first, wall.start);
			run.end = MAX(run.end, wall.end);
			slices_ns += op_stretch_ns(wall);
		}
		nr_slices += chunk->nr_slices;
	}
	survey->origin = MIN(survey->origin, run.start);
	survey->round_ns = MAX(survey->round_ns, round_of(info, slices_ns / MAX(nr_slices, 1)));
	op_stretches_add(survey->recorded, (struct op_stretch){ first, run.end });
	g_array_append_val(survey->runs, run);
	survey->complete &= op_run_reader_status(reader)->complete;
}

op_time_survey *op_time_survey_new(const GPtrArray *sessions, GError **error)
{
	g_autoptr(op_time_survey) survey = g_new0(op_time_survey, 1);
	/* The pass that adds the runs gives the same again. */
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct op_run_walk walk = { .visit = note_run, .context = survey, .warnings = warnings };

	survey->origin = UINT64_MAX;
	survey->complete = true;
	survey->recorded = op_stretches_new();
	survey->runs = op_stretches_new();
	if (!op_walk_sessions(&walk, sessions, error))
		return NULL;
	survey->complete &= !walk.missed_runs;
	return g_steal_pointer(&survey);
}

void op_time_survey_free(op_time_survey *survey)
{
	g_array_unref(survey->recorded);
	g_array_unref(survey->runs);
	g_free(survey);
}

struct op_stretch op_time_survey_span(const op_time_survey *survey)
{
	const GArray *recorded = survey->recorded;

	return (struct op_stretch){ survey->origin,
				    recorded->len ? op_stretch_at(recorded, recorded->len - 1).end
						  : survey->origin };
}

bool op_time_survey_run_meets(const op_time_survey *survey, const struct op_run_info *info,
			      const GArray *window)
{
	for (guint i = 0; i < survey->runs->len; i++) {
		struct op_stretch run = op_stretch_at(survey->runs, i);

		if (run.start == info->wall_start && op_stretches_overlap(window, run))
			return true;
	}
	return false;
}
