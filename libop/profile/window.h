/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When sessions were being recorded, and which of that time the values of time: mean. */
#pragma once

#include "libop/base/stretch.h"
#include "libop/base/time_text.h"
#include "libop/model/run.h"

/* When the sessions of a profile were being recorded, found before any is added. */
typedef struct op_time_survey {
	uint64_t origin;   /* the earliest start of a run: offsets count from here */
	GArray *recorded;  /* a set of stretches */
	GArray *runs;	   /* the stretch of each, from its wall_start */
	uint64_t round_ns; /* the longest of any run; without rotation, two slices */
	bool complete;
} op_time_survey;

op_time_survey *op_time_survey_new(const GPtrArray *sessions, GError **error);
void op_time_survey_free(op_time_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_time_survey, op_time_survey_free)

/* From the origin to the last that was recorded. */
struct op_stretch op_time_survey_span(const op_time_survey *survey);

/* Whether the run that @info describes has time in @window, a set of stretches. */
bool op_time_survey_run_meets(const op_time_survey *survey, const struct op_run_info *info,
			      const GArray *window);

/*
 * A set of stretches, from an array of struct op_time_range. Fails if one of those has nothing
 * recorded in it, or can be read in several ways that select different things.
 */
GArray *op_window_resolve(const GArray *ranges, const op_time_survey *survey, GError **error);
