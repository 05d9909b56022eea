/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The marks of one run, from its file and from a capture: pairs them, selects and hands them on. */
#pragma once

#include "libop/profile/activities.h"
#include "libop/profile/spec.h"
#include "libop/profile/visitor.h"
#include "libop/store/run_reader.h"

struct op_run_marks {
	op_run_reader *reader;
	const struct op_visitor *visitor;
	op_profile_spec *selection;
	const GArray *window; /* a set of stretches, or NULL for all time */
	GPtrArray *warnings;  /* to add sentences to */

	/* Results. */
	op_activities *activities; /* the caller's to free; NULL unless phases are needed */
	uint64_t lost;
	bool has_gaps;	   /* marks are missing, whether or not they could be counted */
	bool any_selected; /* of what the visitor asked for */
	bool in_capture;
	GError *capture_failure; /* the caller's to free */
};

/* Does nothing unless the visitor or the selection has a use for marks. */
void op_run_marks_load(struct op_run_marks *marks, op_phase_set *phases);

/* Whether one of @phases is selected. */
bool op_phases_selected(op_profile_spec *selection, struct op_phase_sums *const *phases,
			unsigned int nr_phases);
