/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tallies of each function, by itself and with its callees: in the run, and in each part of it. */
#pragma once

#include "libop/base/pair_index.h"
#include "opreport/model/tallies.h"

enum scope_kind {
	SCOPE_RUN,
	SCOPE_PROCESS, /* a pid under one name */
	SCOPE_THREAD,
	SCOPE_PHASE,
	NR_SCOPE_KINDS
};

/* With what the intervals of metrics need. */
struct trailed_tallies {
	struct tallies tallies;
	GArray *trails; /* of struct op_trail, by column; NULL until a sample is scaled */
};

struct scoped_function {
	const struct op_function *function;
	struct trailed_tallies own;
	struct tallies inclusive;
	uint64_t last_sample; /* so that recursion counts once */
};

struct scope {
	const char *name;	     /* of a process or thread: the last that it had */
	uint32_t id;		     /* its pid or tid */
	const struct scope *process; /* of a thread */
	unsigned int rank;	     /* in its list, once that is sorted */
	uint64_t samples;
	struct trailed_tallies total;
	GPtrArray *functions; /* of struct scoped_function */
};

struct scopes {
	GPtrArray *lists[NR_SCOPE_KINDS];
	struct op_pair_index
		keys[NR_SCOPE_KINDS]; /* line up with the lists, until those are sorted */
	GHashTable *by_phase;
	GPtrArray *functions;		    /* owns those of all scopes */
	struct op_pair_index function_keys; /* their scopes and functions */
};

void scopes_init(struct scopes *scopes);
void scopes_clear(struct scopes *scopes);

/* Returns the scope of its thread. */
const struct scope *scopes_add(struct scopes *scopes, const struct op_hit *hit);

/* After the last hit: those with the most samples come first. */
void scopes_sort(struct scopes *scopes);

static inline const struct scope *scope_of_run(const struct scopes *scopes)
{
	return scopes->lists[SCOPE_RUN]->pdata[0];
}

/* NULL if no sample fell in it. */
const struct scope *scope_of_phase(const struct scopes *scopes, const struct op_phase *phase);
