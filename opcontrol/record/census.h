/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the target's tasks, to name those that get away from its counters. */
#pragma once

#include "libop/model/record.h"
#include "opcontrol/host/target.h"

/* Starts zeroed, and then notices nothing. */
struct census {
	const struct target *target;
	GHashTable *living;  /* of each thread that was started, its process */
	GHashTable *loading; /* of each thread that has mapped nothing since its exec, its name */
	GHashTable *escaped; /* the names that have had a note */
};

/* For each run. */
void census_begin(struct census *self, const struct target *target);
void census_clear(struct census *self);

/* Returns a note, or NULL. */
struct op_record *census_add(struct census *self, const struct op_record *record);

/* Once counting has stopped: a note if the target has ended and left tasks behind, or NULL. */
struct op_record *census_end(struct census *self);
