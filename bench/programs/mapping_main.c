// SPDX-License-Identifier: GPL-2.0-or-later
/* The worst time that mapping takes over hard lists of 32 events. Fails if it misses the target. */
#include "tests/support/slot_lists.h"

#include <stdio.h>

#define TARGET_NS (10 * OP_NS_PER_MS)
#define RANDOM_LISTS 300
#define REPEATS 3

struct tally {
	unsigned int lists;
	uint64_t worst_ns;
};

/* The best of a few runs, so that being preempted is not taken for a hard list. */
static void measure(struct tally *tally, const uint32_t *masks, unsigned int counters)
{
	unsigned int slots[OP_MAX_EVENTS];
	uint64_t best = UINT64_MAX;

	for (int i = 0; i < REPEATS; i++) {
		uint64_t start = op_now();

		op_assign_slots(masks, OP_MAX_EVENTS, counters, slots);

		uint64_t elapsed = op_now() - start;

		best = MIN(best, elapsed);
	}
	tally->lists++;
	tally->worst_ns = MAX(tally->worst_ns, best);
}

static void measure_real(struct tally *tally)
{
	uint32_t masks[OP_MAX_EVENTS];

	for (size_t i = 0; i < G_N_ELEMENTS(real_lists); i++) {
		parse_masks(real_lists[i].masks, masks);
		measure(tally, masks, real_lists[i].counters);
	}
}

/* Each event must leave the low counters to narrower ones after it: factorial for a search. */
static void measure_narrowing(struct tally *tally)
{
	uint32_t masks[OP_MAX_EVENTS];

	for (unsigned int counters = 1; counters <= OP_MAX_COUNTERS; counters++) {
		for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
			masks[i] = OP_LOW_BITS(counters - i * counters / OP_MAX_EVENTS);
		measure(tally, masks, counters);
	}
}

/* Wide events, then ones that need exactly the low counters: every early choice fails late. */
static void measure_crowded(struct tally *tally)
{
	uint32_t masks[OP_MAX_EVENTS];

	for (unsigned int counters = 1; counters <= OP_MAX_COUNTERS; counters++) {
		for (unsigned int narrow = 1; narrow <= counters; narrow++) {
			unsigned int wide = OP_MAX_EVENTS - narrow * (OP_MAX_EVENTS / counters);

			for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
				masks[i] = OP_LOW_BITS(i < wide ? counters : narrow);
			measure(tally, masks, counters);
		}
	}
}

static uint32_t random_mask(GRand *random, unsigned int counters, unsigned int draws)
{
	uint32_t mask = 0;

	while (draws--)
		mask |= OP_BIT(g_rand_int_range(random, 0, counters));
	return mask;
}

static void measure_random(struct tally *tally)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint32_t masks[OP_MAX_EVENTS];

	for (unsigned int counters = 1; counters <= OP_MAX_COUNTERS; counters++) {
		for (unsigned int list = 0; list < RANDOM_LISTS; list++) {
			for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
				masks[i] = random_mask(random, counters, 1 + list % counters);
			measure(tally, masks, counters);
		}
	}
}

int main(void)
{
	static const struct {
		const char *name;
		void (*measure)(struct tally *tally);
	} families[] = {
		{ "real CPUs", measure_real },
		{ "narrowing", measure_narrowing },
		{ "crowded", measure_crowded },
		{ "random", measure_random },
	};
	uint64_t worst_ns = 0;

	printf("%-10s %6s %9s\n", "family", "lists", "worst ms");
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		struct tally tally = { 0 };

		families[i].measure(&tally);
		printf("%-10s %6u %9.3f\n", families[i].name, tally.lists,
		       (double)tally.worst_ns / OP_NS_PER_MS);
		worst_ns = MAX(worst_ns, tally.worst_ns);
	}
	printf("worst of all: %.3f ms; target: under %g ms\n", (double)worst_ns / OP_NS_PER_MS,
	       (double)TARGET_NS / OP_NS_PER_MS);
	return worst_ns < TARGET_NS ? EXIT_SUCCESS : EXIT_FAILURE;
}
