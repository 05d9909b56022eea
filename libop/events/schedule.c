// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/schedule.h"

#include "libop/events/probe.h"
#include "libop/events/slots.h"

/* A unit is an event, or companions that go wherever one of them goes. */
struct scheduler {
	const struct op_event_list *events;
	const struct op_placement *placements;
	const struct op_machine *machine;
	struct op_pool *pool;
	uint32_t pinned;
	unsigned int nr_units;
	uint32_t units[OP_MAX_EVENTS];
};

static bool fits(const struct scheduler *self, uint32_t events)
{
	uint32_t allowed[OP_MAX_EVENTS] = { 0 };
	unsigned int slots[OP_MAX_EVENTS];

	op_for_each_bit(event, events)
		allowed[event] = self->placements[event].allowed;
	return op_assign_slots(allowed, OP_MAX_EVENTS, self->pool->counters, slots) <= 1 &&
	       op_probe_together(self->machine, self->events, events);
}

static bool check_pins(const struct scheduler *self, GError **error)
{
	op_for_each_bit(event, self->pool->members)
		if (!fits(self, self->pinned | OP_BIT(event)))
			return op_fail(error, OP_ERROR_INPUT,
				       "the pinned events leave no counter for %s; pin fewer",
				       self->events->at[event].name);
	return true;
}

/* Of @wanted, the first events that fit together. */
static uint32_t fitting_part(const struct scheduler *self, uint32_t wanted)
{
	uint32_t part = 0;

	op_for_each_bit(event, wanted)
		if (fits(self, self->pinned | part | OP_BIT(event)))
			part |= OP_BIT(event);
	return part;
}

/* Each unit brings an event that no earlier one has, so there are at most 32. */
static bool find_units(struct scheduler *self, const struct op_plan_options *options)
{
	uint32_t placed = self->pinned;
	bool regrouped = self->pinned;

	for (unsigned int i = 0; i < options->nr_companions; i++) {
		uint32_t unit = options->companions[i] & self->pool->members & ~self->pinned;

		if (!(unit & (unit - 1)) || !(unit & ~placed) || !fits(self, self->pinned | unit))
			continue;
		self->units[self->nr_units++] = unit;
		placed |= unit;
		regrouped = true;
	}
	/* Of companions that are too many, those without a place can still keep together. */
	for (unsigned int i = 0; i < options->nr_companions; i++) {
		uint32_t unit =
			fitting_part(self, options->companions[i] & self->pool->members & ~placed);

		if (!(unit & (unit - 1)) || !regrouped)
			continue;
		self->units[self->nr_units++] = unit;
		placed |= unit;
	}
	op_for_each_bit(event, self->pool->members & ~placed)
		self->units[self->nr_units++] = OP_BIT(event);
	return regrouped;
}

static void regroup(struct scheduler *self)
{
	struct op_pool *pool = self->pool;

	pool->nr_turns = 1;
	pool->turns[0] = self->pinned;
	for (unsigned int i = 0; i < self->nr_units; i++) {
		unsigned int turn = 0;

		while (turn < pool->nr_turns && !fits(self, pool->turns[turn] | self->units[i]))
			turn++;
		if (turn == pool->nr_turns)
			pool->turns[pool->nr_turns++] = self->pinned;
		pool->turns[turn] |= self->units[i];
	}
}

/* How far @turn is, either way round, from the nearest turn that has @unit. */
static unsigned int distance_to(const struct op_pool *pool, unsigned int turn, uint32_t unit)
{
	unsigned int nr_turns = pool->nr_turns, distance = 0;

	while ((pool->turns[(turn + distance) % nr_turns] & unit) != unit &&
	       (pool->turns[(turn + nr_turns - distance) % nr_turns] & unit) != unit)
		distance++;
	return distance;
}

/* A repeat helps most halfway between two turns, where it keeps them evenly spaced. */
static void fill_idle_counters(struct scheduler *self, unsigned int turn)
{
	struct op_pool *pool = self->pool;

	for (unsigned int distance = pool->nr_turns / 2; distance; distance--)
		for (unsigned int i = 0; i < self->nr_units; i++)
			if (distance_to(pool, turn, self->units[i]) == distance &&
			    fits(self, pool->turns[turn] | self->units[i]))
				pool->turns[turn] |= self->units[i];
}

bool op_schedule_pool(struct op_pool *pool, const struct op_event_list *events,
		      const struct op_placement *placements, const struct op_machine *machine,
		      const struct op_plan_options *options, GError **error)
{
	struct scheduler self = { events, placements, machine, pool,
				  .pinned = options->pinned & pool->members };

	pool->nr_turns = pool->nr_sets;
	for (unsigned int i = 0; i < pool->nr_sets; i++)
		pool->turns[i] = pool->sets[i];

	if (pool->nr_sets > 1) {
		if (self.pinned && !check_pins(&self, error))
			return false;
		if (find_units(&self, options))
			regroup(&self);
		for (unsigned int turn = 0; turn < pool->nr_turns; turn++)
			fill_idle_counters(&self, turn);
	}

	pool->steady = pool->members;
	for (unsigned int turn = 0; turn < pool->nr_turns; turn++)
		pool->steady &= pool->turns[turn];
	return true;
}
