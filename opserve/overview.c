// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/overview.h"

#include "libop/base/time_text.h"
#include "libop/profile/run_walk.h"
#include "libop/profile/survey.h"
#include "libop/profile/timeline.h"
#include "opreport/data/json_values.h"

#include <math.h>

#define MAX_BINS 300

static json_t *from_bin(const op_time_survey *survey, struct op_stretch bin)
{
	g_autofree char *time = op_format_time(bin.start, OP_ISO_FORMAT);

	return json_pack("{ss so so so}", "time", time, "start_ns",
			 from_count(bin.start - survey->origin), "end_ns",
			 from_count(bin.end - survey->origin), "bytes",
			 from_count(llround(op_time_survey_bytes(survey, bin))));
}

/* There are none where nothing was recorded. */
static void put_bins(FILE *out, const op_time_survey *survey)
{
	const GArray *recorded = survey->recorded;
	uint64_t step = op_timeline_step(recorded, 0, OP_NS_PER_MS, MAX_BINS), done = 0;
	unsigned int count = 0;

	for (guint i = 0; i < recorded->len; i++) {
		struct op_stretch stretch = op_stretch_at(recorded, i);

		for (done = MAX(done, stretch.start / step * step); done < stretch.end;
		     done += step) {
			struct op_stretch bin = op_stretches_hull(
				recorded, (struct op_stretch){ done, done + step });

			put_element(out, count++, from_bin(survey, bin));
		}
	}
}

bool overview_write(const char *dir, FILE *out, GError **error)
{
	g_autoptr(op_profile_spec) all = op_profile_spec_parse(NULL, error);
	g_autoptr(GPtrArray) sessions =
		all ? op_list_sessions((const char *[]){ dir, NULL }, all, error) : NULL;
	g_autoptr(op_time_survey) survey = sessions ? op_time_survey_new(sessions, 0, error) : NULL;

	if (!survey)
		return false;
	fputs("{\"bins\": [", out);
	put_bins(out, survey);
	fputs("]}\n", out);
	return true;
}
