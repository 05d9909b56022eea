/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events of different runs share a column, and what each column comes to. */
#pragma once

#include "libop/estimate/flaw.h"
#include "libop/estimate/total.h"

/* Runs that measured the same event, count, mask and modes share a column. */
struct op_column {
	struct op_event event;
	unsigned int set;
	struct op_total total;
	uint64_t runs; /* a hash of which runs recorded it */
};

struct op_column_sums {
	struct op_scaled scaled;
	struct op_flaw flaw;
	struct op_tally sampled, selected;
	uint64_t selected_periods;
	struct op_total whole;
	unsigned int nr_runs, last_run;
	bool omits_idle; /* so its samples give its total */
	bool cut_short;	 /* some run of it */
};

/* Starts zeroed, but for the options. */
struct op_column_set {
	bool ignores_counts, ignores_masks;
	unsigned int length;
	struct op_column *at;
	struct op_column_sums *sums; /* lines up with the columns */
};

void op_column_set_clear(struct op_column_set *set);

/* The column, perhaps a new one, for event @index of the @run-th run, counted from 1. */
unsigned int op_column_set_take(struct op_column_set *set, const struct op_run_info *info,
				unsigned int index, unsigned int run);

/* Works out the totals. */
void op_column_set_finish(struct op_column_set *set, unsigned int nr_runs, bool from_samples);
