/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When sessions were being recorded, found before any is added. A segment ends where the next
 * begins, so most of a long recording is surveyed by its descriptions alone.
 */
#pragma once

#include "libop/base/error.h"
#include "libop/base/stretch.h"

struct op_surveyed_run {
	struct op_stretch span; /* from its wall_start */
	uint64_t lost_until;	/* if it is incomplete, how far it may have gone; otherwise 0 */
	uint64_t size;		/* in bytes */
};

typedef struct op_time_survey {
	uint64_t origin;  /* when the earliest session began: offsets count from here */
	uint64_t start;	  /* of the earliest run that is left */
	GArray *recorded; /* a set of stretches */
	GArray *dropped;  /* another, of what --keep has deleted */
	GArray *runs;	  /* of struct op_surveyed_run */
	bool complete;
	bool omits_earlier; /* segments, which were not asked for */
} op_time_survey;

/*
 * Surveys an array of struct op_listed_session, and notes their runs' spans in them. Segments that
 * end before @since may be left out.
 */
op_time_survey *op_time_survey_new(const GPtrArray *sessions, uint64_t since, GError **error);
void op_time_survey_free(op_time_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_time_survey, op_time_survey_free)

/* From the start to the last that was recorded. */
struct op_stretch op_time_survey_span(const op_time_survey *survey);

/* Whether an incomplete run seems to lie outside @window, but may have reached into it. */
bool op_time_survey_may_miss(const op_time_survey *survey, const GArray *window);

/*
 * The bytes stored for @stretch, taking each run's to be spread evenly. They grow with the number
 * of samples, and so show roughly when a machine was busy, without any being read.
 */
double op_time_survey_bytes(const op_time_survey *survey, struct op_stretch stretch);
