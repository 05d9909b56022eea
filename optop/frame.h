/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A few seconds of a session, as ranked lines. All figures are those of opreport's table. */
#pragma once

#include "opreport/model/breakdown.h"

/* What the user has chosen to see. It outlives frames, so it goes by names. */
struct choice {
	unsigned int group_by; /* BY_PROCESS, BY_CGROUP, or 0 for functions */
	const char *measure;   /* the event or metric that ranks, interned; NULL for the first */
	GString *filter;
	char *opened_id, *opened_name; /* of the line whose callers or functions to show; or NULL */
};

/* Its strings are printable. */
struct line {
	const char *name;
	const char *place;  /* a function's image, or a process's pid */
	const char *id;	    /* the same in every frame; NULL if it cannot be opened */
	unsigned int depth; /* of a caller */
	struct op_figure *figures;
	double rank;
};

typedef struct frame {
	table *table;
	struct op_stretch window;
	GArray *lines;
	unsigned int measure; /* that ranks them */

	/* What the lines point into. */
	op_profile_spec *selection;
	GPtrArray *groups;
	breakdown *breakdown;
	GArray *callers;
	GStringChunk *strings;
} frame;

/* @time is a value of time:. Fails with OP_ERROR_INPUT if nothing was recorded then. */
frame *frame_load(const char *dir, const char *time, const struct choice *choice, GError **error);
void frame_free(frame *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(frame, frame_free)

/* Lists its lines anew, after a change of the measure or the filter. */
void frame_arrange(frame *self, const struct choice *choice);

/* The value of time: that selects the same seconds again. */
char *frame_time(const frame *self);

/* Measures are the table's events, and then its metrics. */
unsigned int frame_nr_measures(const frame *self);
const char *frame_measure_name(const frame *self, unsigned int measure);

/* Or -1. */
int frame_find_measure(const frame *self, const char *name);

/* NULL for an event. */
const op_metric *frame_metric(const frame *self, unsigned int measure);

/* For @line, or for the totals if that is NULL. */
struct op_metric_value frame_metric_value(const frame *self, const struct line *line,
					  const op_metric *metric);

static inline const struct line *frame_line(const frame *self, unsigned int index)
{
	return index < self->lines->len ? &g_array_index(self->lines, struct line, index) : NULL;
}
