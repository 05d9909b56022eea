/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums activities and their samples by name, over all the runs of a profile. */
#pragma once

#include "libop/profile/columns.h"
#include "libop/profile/phase.h"

#define OP_MAX_PHASES 65536

struct op_phase_sums {
	struct op_phase phase;
	const char *interned_name;
	GArray *durations;
	GArray *tallies, *trails; /* by column */
};

typedef struct op_phase_set op_phase_set;

op_phase_set *op_phase_set_new(void);
void op_phase_set_free(op_phase_set *set);

/* NULL for a name too many. */
struct op_phase_sums *op_phase_set_get(op_phase_set *set, const char *name);

void op_phase_add_activity(struct op_phase_sums *sums, uint64_t ns);
void op_phase_add_sample(struct op_phase_sums *sums, unsigned int column,
			 const struct op_weight *weight);

/* After the totals: adds those that occurred to @phases, and what is amiss to @warnings. */
void op_phase_set_finish(op_phase_set *set, const struct op_column_set *columns, GPtrArray *phases,
			 GPtrArray *warnings);
