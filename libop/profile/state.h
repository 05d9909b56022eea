/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that build a profile share. */
#pragma once

#include "libop/profile/binner.h"
#include "libop/profile/merge.h"
#include "libop/profile/name_pool.h"
#include "libop/profile/phase_set.h"
#include "libop/profile/time_survey.h"

struct op_column_sums {
	struct op_scaled scaled;
	struct op_tally sampled, selected;
	uint64_t selected_periods;
	struct op_total whole;
	unsigned int nr_runs, last_run;
};

struct op_profile_state {
	op_selection *selection;   /* or NULL */
	op_merger *merger;	   /* NULL with one session directory */
	op_time_survey *survey;	   /* NULL unless there is a window or a timeline */
	GArray *window;		   /* as asked for, which may be beyond the recording; or NULL */
	unsigned int nr_runs_seen; /* with those outside the window */
	op_binner *binner;	   /* or NULL */
	op_name_pool *names;
	GHashTable *parts;
	op_phase_set *phases;
	bool in_capture;	      /* some run is */
	GError *capture_failure;      /* why another is not */
	bool has_marks, misses_marks; /* among those selected */
	struct op_column_sums *sums;  /* lines up with the columns */
	uint64_t lanes_seen;
	uint64_t lost[OP_NR_LOSS_CAUSES];
};

/* The column, perhaps a new one, for an event of the run that is being added. */
unsigned int op_profile_take_column(op_profile *profile, const struct op_run_info *info,
				    unsigned int index);

/* Works out the totals of the columns and of their parts. */
void op_profile_finish_columns(op_profile *profile);
