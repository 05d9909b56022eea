/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's tracker reports every task. This keeps the records of those that the driver follows. */
#pragma once

#include "libop/model/record.h"
#include "opcontrol/host/target.h"

struct family {
	GPtrArray *incoming;   /* struct op_record: the trackers add theirs, in any order */
	GHashTable *processes; /* NULL if any may be of the target */
	GHashTable *loading;   /* the threads that have mapped nothing since their exec */
	bool missed_births;
};

void family_init(struct family *self);
void family_clear(struct family *self);

/* For each run. The driver remembers processes between runs, while no tracker sees a birth. */
void family_begin(struct family *self, const struct target *target);

/* Moves those up to @now, which must all have come in, to @records. */
void family_sift(struct family *self, uint64_t now, GPtrArray *records);
