/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A task's clock takes its first sample after a whole period, and so never sees a short task. While
 * tasks are born fast, and if we have the right, each CPU's clock samples instead, and the sieve
 * keeps what fell in the target's tasks.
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

/* Learns of births and exits from the @records of @slice, and decides whether it is wanted. */
void sieve_follow(struct sieve *self, const GPtrArray *records, const struct op_slice *slice,
		  uint64_t period_ns);

/* Removes the samples of other tasks. */
void sieve_sift(const struct sieve *self, GPtrArray *samples);
