// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The slots of one counter are interchangeable, so a list fits S sets exactly when its events can
 * be matched to counters that take S events each. Augmenting paths decide that without search.
 */
#include "libop/events/slots.h"

struct matching {
	const uint32_t *allowed;
	unsigned int sets;
	unsigned int settled[OP_MAX_COUNTERS]; /* slots given out for good, always the lowest */
	uint32_t holders[OP_MAX_COUNTERS];     /* events that may still be moved elsewhere */
};

static unsigned int load(const struct matching *matching, unsigned int counter)
{
	return matching->settled[counter] + __builtin_popcount(matching->holders[counter]);
}

/* Finds @event a counter, moving others along if need be. Changes nothing when it fails. */
static bool augment(struct matching *matching, unsigned int event, uint32_t *visited)
{
	uint32_t candidates = matching->allowed[event] & ~*visited;

	*visited |= candidates;
	op_for_each_bit(counter, candidates) {
		if (load(matching, counter) < matching->sets) {
			matching->holders[counter] |= OP_BIT(event);
			return true;
		}
	}
	op_for_each_bit(counter, candidates) {
		op_for_each_bit(holder, matching->holders[counter]) {
			if (augment(matching, holder, visited)) {
				matching->holders[counter] ^= OP_BIT(holder) | OP_BIT(event);
				return true;
			}
		}
	}
	return false;
}

static bool place(struct matching *matching, unsigned int event)
{
	uint32_t visited = 0;

	return augment(matching, event, &visited);
}

/* Gives out the next slot of @counter, provided that all unsettled events still fit. */
static bool take_slot(struct matching *matching, unsigned int counter)
{
	struct matching attempt = *matching;

	attempt.settled[counter]++;
	if (load(&attempt, counter) > attempt.sets) {
		if (!attempt.holders[counter])
			return false;

		unsigned int evicted = __builtin_ctz(attempt.holders[counter]);

		attempt.holders[counter] &= ~OP_BIT(evicted);
		if (!place(&attempt, evicted))
			return false;
	}
	*matching = attempt;
	return true;
}

/* Returns the lowest slot for @event that leaves room for the events after it. */
static unsigned int settle(struct matching *matching, unsigned int event, unsigned int counters)
{
	for (unsigned int counter = 0; counter < counters; counter++)
		matching->holders[counter] &= ~OP_BIT(event);

	for (unsigned int set = 0; set < matching->sets; set++) {
		op_for_each_bit(counter, matching->allowed[event]) {
			if (matching->settled[counter] == set && take_slot(matching, counter))
				return set * counters + counter;
		}
	}
	return OP_NO_SLOT;
}

unsigned int op_assign_slots(const uint32_t *allowed, unsigned int nr_events, unsigned int counters,
			     unsigned int *slots)
{
	uint32_t usable[OP_MAX_EVENTS] = { 0 };
	struct matching matching = { .allowed = usable };

	for (unsigned int event = 0; event < nr_events; event++) {
		usable[event] = allowed[event] & OP_LOW_BITS(counters);
		while (usable[event] && !place(&matching, event))
			matching.sets++;
	}
	for (unsigned int event = 0; event < nr_events; event++)
		slots[event] = settle(&matching, event, counters);
	return matching.sets;
}

void op_assign_directories(const unsigned int *slots, unsigned int nr_events,
			   unsigned int *directories)
{
	uint32_t used = 0;

	for (unsigned int event = 0; event < nr_events; event++) {
		if (slots[event] < OP_MAX_EVENTS)
			used |= OP_BIT(slots[event]);
	}
	for (unsigned int event = 0; event < nr_events; event++) {
		directories[event] = slots[event];
		if (slots[event] >= OP_MAX_EVENTS) {
			directories[event] = __builtin_ctz(~used);
			used |= OP_BIT(directories[event]);
		}
	}
}
