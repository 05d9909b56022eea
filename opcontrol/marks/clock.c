// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/clock.h"

#include "opmark/cpu.h"

#include <string.h>

#define NR_TRIES 4
#define MIN_SPACING_NS OP_NS_PER_MS
#define MAX_LEAD (UINT64_C(1) << 24) /* in counts, of one CPU over another */

/* The kernel withdraws the TSC from this list when it finds it unsteady or out of step. */
bool mark_clock_is_trusted(void)
{
#if defined(__x86_64__)
	g_autofree char *text =
		op_read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource");
	g_auto(GStrv) sources = g_strsplit(text ?: "tsc", " ", -1);

	return g_strv_contains((const char *const *)sources, "tsc");
#else
	return true;
#endif
}

struct clock_pair mark_clock_read(void)
{
	struct clock_pair best = { 0 };
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < NR_TRIES; i++) {
		uint64_t before = cpu_stamp();
		uint64_t time = op_now();
		uint64_t width = cpu_stamp() - before;

		if (width <= narrowest) {
			narrowest = width;
			best = (struct clock_pair){ before + width / 2, time };
		}
	}
	return best;
}

/* Old pairs serve only marks that have waited long, so they may grow ever sparser. */
static void thin_out(struct mark_clock *self)
{
	const size_t quarter = MARK_CLOCK_PAIRS / 4;

	for (size_t i = 1; i < quarter; i++)
		self->pairs[i] = self->pairs[2 * i];
	memmove(&self->pairs[quarter], &self->pairs[2 * quarter],
		2 * quarter * sizeof(*self->pairs));
	self->length -= quarter;
}

void mark_clock_add(struct mark_clock *self, struct clock_pair pair)
{
	/* A counter may start again after a suspend. */
	while (self->length && self->pairs[self->length - 1].counter >= pair.counter)
		self->length--;
	if (self->length >= 2 &&
	    self->pairs[self->length - 1].time - self->pairs[self->length - 2].time <
		    MIN_SPACING_NS)
		self->length--;
	if (self->length == MARK_CLOCK_PAIRS)
		thin_out(self);
	self->pairs[self->length++] = pair;
}

/* The last pair that is not after @counter. Nearly always it is the last but one of all. */
static const struct clock_pair *pair_before(const struct mark_clock *self, uint64_t counter)
{
	unsigned int low = 0, high = self->length - 1;

	for (unsigned int probe = high - 1; high - low > 1; probe = (low + high) / 2) {
		if (self->pairs[probe].counter <= counter)
			low = probe;
		else
			high = probe;
	}
	return &self->pairs[low];
}

bool mark_clock_convert(const struct mark_clock *self, uint64_t counter, uint64_t *time)
{
	const struct clock_pair *last = &self->pairs[self->length - 1];

	if (counter >= last->counter) {
		*time = last->time;
		return counter - last->counter <= MAX_LEAD;
	}
	if (counter < self->pairs[0].counter) {
		*time = 0;
		return true;
	}

	const struct clock_pair *from = pair_before(self, counter), *to = from + 1;
	double part = (double)(counter - from->counter) / (double)(to->counter - from->counter);

	*time = from->time + (uint64_t)(part * (double)(to->time - from->time));
	return true;
}
