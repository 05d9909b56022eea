/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two passes over one run: slices give the scales, then samples are weighted and named. */
#pragma once

#include "libop/estimate/series.h"
#include "libop/profile/activities.h"
#include "libop/profile/binner.h"
#include "libop/profile/name_pool.h"

/* What one event of the run adds to. */
struct op_scan_target {
	unsigned int column;
	struct op_scaled *scaled;
	struct op_tally *sampled, *selected;
	uint64_t *selected_periods;
};

struct op_scan {
	op_run_reader *reader;
	op_name_pool *names;
	const struct op_visitor *visitor;
	op_selection *selection;	 /* or NULL */
	uint32_t events;		 /* those selected: only they have targets */
	unsigned int separate;		 /* the profile's, so that all runs have the same parts */
	GHashTable *parts;		 /* or NULL */
	const op_activities *activities; /* or NULL */
	const GArray *window;		 /* a set of stretches, or NULL for all time */
	op_binner *binner;		 /* or NULL */
	struct op_scan_target targets[OP_MAX_EVENTS];
	uint64_t *lanes_seen; /* keeps the turn numbers of different lanes and runs apart */
};

/* Whether the selection keeps only some samples of the run's slices. */
bool op_scan_splits_slices(const struct op_scan *scan);

/* Returns the time from the run's first slice to its last, as far as it is in the window. */
uint64_t op_scan_run(const struct op_scan *scan);
