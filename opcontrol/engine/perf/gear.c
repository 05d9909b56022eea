// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/gear.h"

#include "libop/model/budget.h"
#include "libop/model/event.h"

/* The coarse gear may miss one in this many hits. */
#define TOLERANCE 50

/* Hits take time, so those of all events together are hardly closer than this. */
#define CLOSEST_HITS_NS 400

/* Savings carry the fine gear through short runs and bursts; debts keep it from flickering. */
#define MAX_SAVINGS_NS ((int64_t)(5 * OP_NS_PER_MS))
#define MAX_DEBT_NS ((int64_t)OP_NS_PER_MS)

/* Samples that copy a stack can take most of a slice, and that must all be paid back. */
#define DEAR_SAMPLE_NS 1000
#define MAX_DEAR_DEBT_NS ((int64_t)(10 * OP_NS_PER_MS))

/* From here to twice as much there are 21 primes, and a loop is in step with one or two at most. */
#define MIN_COARSE_PERIOD 100

/* The fine gear comes on a moment after its slice begins. */
#define WHOLE_SLACK 32

static uint64_t draw_pick(const struct thinner *self, uint32_t *random)
{
	return op_random_below(random, MIN(self->count, UINT32_MAX));
}

void thinner_init(struct thinner *self, uint64_t count, uint32_t *random)
{
	*self = (struct thinner){ .count = count };
	self->pick = draw_pick(self, random);
}

uint64_t thinner_pass(struct thinner *self, uint64_t hits, uint32_t *random)
{
	uint64_t picks = self->pick >= self->passed && self->pick - self->passed < hits;

	self->passed += hits;
	if (self->passed >= self->count) {
		picks += self->passed / self->count - 1;
		self->passed %= self->count;
		self->pick = draw_pick(self, random);
		picks += self->pick < self->passed;
	}
	return picks * self->count;
}

void gears_init(struct gears *self, uint64_t count, const struct quota *quota, uint32_t *random)
{
	uint64_t sample_ns = quota->software_sample_ns;
	uint64_t affordable = sample_ns * OP_BUDGET_WHOLE / quota->pool / CLOSEST_HITS_NS;
	uint64_t least = MAX(count, MAX(affordable, MIN_COARSE_PERIOD));

	*self = (struct gears){
		.coarse_period = op_period_draw_within(least + least / 2, least / 2, random),
		.sample_ns = sample_ns,
		.share = quota->share,
		.credit_ns = MAX_SAVINGS_NS,
	};
}

bool gears_fine_is_whole(struct gears *self, uint64_t samples, uint64_t hits)
{
	uint64_t seen = samples + self->early;

	self->early = MIN(seen - MIN(seen, hits), samples);
	return seen >= hits - hits / WHOLE_SLACK;
}

/* The coarse gear misses half a period of each task, so each birth pays for many fine samples. */
void gears_book(struct gears *self, uint64_t ns, uint64_t hits, uint64_t births)
{
	uint64_t earned = ns * self->share / OP_BUDGET_WHOLE +
			  births * self->coarse_period / 2 * TOLERANCE * self->sample_ns;
	int64_t credit = self->credit_ns + (int64_t)earned - (int64_t)(hits * self->sample_ns);
	int64_t max_debt = self->sample_ns > DEAR_SAMPLE_NS ? MAX_DEAR_DEBT_NS : MAX_DEBT_NS;

	self->credit_ns = CLAMP(credit, -max_debt, MAX_SAVINGS_NS);
}
