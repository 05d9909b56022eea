/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices that a CPU on which the engine has no events has been online, however briefly. */
#pragma once

#include "libop/model/record.h"

/* Starts zeroed, and then notices nothing. */
struct absent_cpus {
	const GArray *measured;
	GArray *activity; /* of every possible CPU, when the run began */
};

/* For each run. @measured, of int, must outlive it; NULL stands for all. */
void absent_cpus_begin(struct absent_cpus *self, const GArray *measured);
void absent_cpus_clear(struct absent_cpus *self);

/* Returns a note, at most once in a run, or NULL. */
struct op_record *absent_cpus_check(struct absent_cpus *self);
