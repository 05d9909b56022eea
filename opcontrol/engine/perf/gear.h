/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's fixed period keeps step with loops, and begins anew in each task. So a software
 * event or tracepoint with an automatic count has two gears. The coarse one, which also counts,
 * always samples with a long period. The fine one samples every hit, for us to thin at random, and
 * is on while that is affordable. Each slice keeps the samples of one of them.
 */
#pragma once

#include "opcontrol/engine/perf/quota.h"

#include <stdbool.h>
#include <stdint.h>

/* Picks one hit at random from each block of @count, so every hit has the same chance. */
struct thinner {
	uint64_t count;
	uint64_t passed, pick; /* in the open block */
};

void thinner_init(struct thinner *self, uint64_t count, uint32_t *random);

/* For a sample of @hits hits: how many it stands for, or 0 if it is to be dropped. */
uint64_t thinner_pass(struct thinner *self, uint64_t hits, uint32_t *random);

struct gears {
	uint64_t coarse_period;
	uint64_t sample_ns; /* what a sample costs the target */
	uint32_t share;	    /* of the time, in millionths, that its samples may take */
	int64_t credit_ns;  /* what the fine gear may still cost it */
	uint64_t early;	    /* fine samples that were drained before their hits were read */
};

/* They start in the fine gear. */
void gears_init(struct gears *self, uint64_t count, const struct quota *quota, uint32_t *random);

/* Whether a slice's fine @samples are all of its @hits. Call it once for each slice. */
bool gears_fine_is_whole(struct gears *self, uint64_t samples, uint64_t hits);

/* Books a slice in which the event was on, and @births tasks began a period of their own. */
void gears_book(struct gears *self, uint64_t ns, uint64_t hits, uint64_t births);

static inline bool gears_want_fine(const struct gears *self)
{
	return self->credit_ns > 0;
}
