/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Knows the target's tasks, to pick them out of what a whole CPU's events report.
 *
 * A lane of inherited events needs that too. A task's clock takes its first sample after a whole
 * period, and so never sees a short task. While tasks are born fast, and if we have the right, each
 * CPU's clock samples instead.
 */
#pragma once

#include "libop/model/record.h"

struct sieve {
	GHashTable *tasks;  /* from a thread's id to when it lived */
	uint64_t missed_ns; /* by the tasks' clocks, lately, beyond what is tolerable */
	bool wanted;
};

void sieve_init(struct sieve *self);
void sieve_clear(struct sieve *self);

/* A thread that is there from the start. */
void sieve_admit(struct sieve *self, uint32_t tid);

/* Takes over the tasks of @other, which gets ours. */
void sieve_swap(struct sieve *self, struct sieve *other);

/* Whether the thread has lived in the open slice; and whether it was alive at @time. */
bool sieve_knows(const struct sieve *self, uint32_t tid);
bool sieve_holds(const struct sieve *self, uint32_t tid, uint64_t time);

/*
 * @news has what all CPUs' trackers reported, and is complete up to @horizon. Takes that part out,
 * learns from it, and moves what concerns the target to @records.
 */
void sieve_screen(struct sieve *self, GPtrArray *news, uint64_t horizon, GPtrArray *records);

/* Learns of births and exits from the @records of @slice, and decides whether it is wanted. */
void sieve_follow(struct sieve *self, const GPtrArray *records, const struct op_slice *slice,
		  uint64_t period_ns);

/* Removes the samples of other tasks. */
void sieve_sift(const struct sieve *self, GPtrArray *samples);
