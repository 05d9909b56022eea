/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells which task caused what a CPU's events count. Each group holds a teller: an event that
 * samples every context switch, with the values of the whole group. What lies between two such
 * samples goes to the account of the task that ran.
 */
#pragma once

#include "opcontrol/engine/perf/meter.h"
#include "opcontrol/engine/perf/sieve.h"
#include "opcontrol/engine/ring.h"

struct ledger {
	struct perf_ring ring;
	GHashTable *groups;   /* by the id of their leader */
	GHashTable *accounts; /* a struct meter for each thread that ran in the open slice */
	uint32_t runner;      /* the thread on the CPU, at the point to which the ring was read */
	bool knows_runner;
	bool incomplete; /* the ring has overflowed */

	perf_ring_reader *read_other; /* for records that are not the ledger's own */
	void *context;
};

struct ledger *ledger_new(size_t ring_size, perf_ring_reader *read_other, void *context);
void ledger_free(struct ledger *self);

/* Makes a teller of @attr. The ledger's first also reports who comes next. */
void ledger_prepare_teller(const struct ledger *self, struct perf_event_attr *attr);

/* The teller is the newest member of @group, which must stay where it is. */
bool ledger_add_teller(struct ledger *self, struct perf_group *group, GError **error);

void ledger_drain(struct ledger *self);

/* Books what @group has counted since the last context switch. */
void ledger_read(struct ledger *self, struct perf_group *group, struct group_values *increase);

/* Whether one of the sieve's tasks has run in the open slice. */
bool ledger_has_any(const struct ledger *self, const struct sieve *sieve);

/* Ends the slice, and adds the accounts of the sieve's tasks to @meter. */
void ledger_settle(struct ledger *self, const struct sieve *sieve, struct meter *meter);
