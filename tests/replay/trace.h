/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A counter trace: for each step of a run, every function's time and event counts. */
#pragma once

#include "libop/model/event.h"

struct trace_step {
	uint64_t ns;
	unsigned int first_row, nr_rows;
};

typedef struct trace {
	GPtrArray *events, *functions; /* names */
	GArray *steps;
	GArray *row_functions; /* unsigned int */
	GArray *row_counts;    /* uint64_t, one for each event */
	uint64_t totals[OP_MAX_EVENTS];
} trace;

/* Reads TSV with the header "step function ns EVENT...", plain or compressed with zstd. */
trace *trace_read(const char *path, GError **error);
void trace_free(trace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace, trace_free)

void trace_shuffle_events(trace *self, uint32_t seed);

/* Puts those of @events first, in their order. */
bool trace_choose_events(trace *self, const struct op_event_list *events, GError **error);

static inline uint64_t trace_count(const trace *self, unsigned int row, unsigned int event)
{
	return g_array_index(self->row_counts, uint64_t, (size_t)row * self->events->len + event);
}
