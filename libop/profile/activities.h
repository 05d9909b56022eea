/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs the begins and ends of one run, and tells which phases a thread was in at any moment. */
#pragma once

#include "libop/model/mark.h"
#include "libop/profile/phase_set.h"

/* Those of the thread and of every task, from the session and from a capture. */
#define OP_MAX_PHASES_AT_ONCE (4 * OP_MAX_NESTING)

typedef struct op_activities op_activities;

op_activities *op_activities_new(op_phase_set *phases);
void op_activities_free(op_activities *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_activities, op_activities_free)

void op_activities_add(op_activities *all, const struct op_mark *mark);

/* After the last mark of a source. Marks of another may follow, and pair only with each other. */
void op_activities_end_source(op_activities *all);

/*
 * Once the sources have ended: fills in @phases, each once, and returns their number. Both ends of
 * an activity are in it.
 */
unsigned int op_activities_at(const op_activities *all, uint32_t pid, uint32_t tid, uint64_t time,
			      struct op_phase_sums *phases[OP_MAX_PHASES_AT_ONCE]);

/* An activity, or half of one, on the run's clock. */
struct op_span {
	struct op_phase_sums *phase;
	uint32_t pid, tid;
	uint64_t start, end;
	enum {
		OP_SPAN_MATCHED,
		OP_SPAN_ONLY_BEGIN,
		OP_SPAN_ONLY_END
	} match;
	bool is_echo;	   /* the previous segment has counted it */
	bool goes_on;	   /* the next will: only its time so far counts here */
	uint64_t fresh_ns; /* its time outside earlier activities of its name and thread */
};

/* Each thread's in order of their start. */
void op_activities_for_each(const op_activities *all,
			    void (*visit)(void *context, const struct op_span *span),
			    void *context);

/* Once the sources have ended: forgets the others, which then hold neither samples nor time. */
void op_activities_keep(op_activities *all,
			bool (*keeps)(void *context, const struct op_span *span), void *context);
