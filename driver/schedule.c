// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/random.h>
#include <linux/timekeeping.h>

#include "schedule.h"

/* Turns of a given length are cut into steps of this, and so is a run without rotation. */
#define STEP_NS (10 * NSEC_PER_MSEC)

#define ALL_SERVED (~0UL)
#define MAX_CATCH_UP 64

void op_schedule_reset(struct op_schedule *schedule)
{
	*schedule = (struct op_schedule) {};
	seqlock_init(&schedule->lock);
	op_turn_budget_init(&schedule->budget, op_plan.budget, get_random_u32());
}

static u64 next_turn_ns(struct op_schedule *schedule)
{
	u64 elapsed_ns = schedule->turn_end - schedule->start;

	if (op_plan.turn_ns)
		return schedule->step.rotates ? op_plan.turn_ns : STEP_NS;
	if (schedule->step.rotates)
		return op_turn_budget_next(&schedule->budget, elapsed_ns);
	return max_t(u64, STEP_NS,
		     op_budget_spread(op_plan.budget, schedule->budget.cost_ns, elapsed_ns));
}

static void advance(struct op_schedule *schedule, unsigned long served)
{
	struct op_step *step = &schedule->step;

	if (step->end == schedule->turn_end) {
		step->turn++;
		step->events = op_turns_next(&schedule->turns, served);
		step->rotates = op_turns_rotate(&schedule->turns);
		schedule->turn_end += next_turn_ns(schedule);
	}
	step->number++;
	step->ns = schedule->turn_end - step->end;
	if (op_plan.turn_ns)
		step->ns = min_t(u64, step->ns, STEP_NS);
	step->end += step->ns;
}

static void begin_at_random(struct op_schedule *schedule, unsigned int nr_registers, u64 now)
{
	op_turns_init(&schedule->turns, nr_registers);
	schedule->step.end = now;
	schedule->turn_end = now;
	advance(schedule, 0);
}

/* Turns pass while lanes sleep, or else the work that wakes one would choose its own set. */
static void catch_up(struct op_schedule *schedule, u64 now)
{
	for (unsigned int steps = 0; schedule->step.end <= now && steps < MAX_CATCH_UP; steps++)
		advance(schedule, ALL_SERVED);
	if (schedule->step.end <= now)
		begin_at_random(schedule, schedule->turns.nr_registers, now);
}

/* Steps keep to a grid, but a delay skips no set, and leaves it half a step. */
static void move_on(struct op_schedule *schedule, unsigned long served, u64 now)
{
	u64 late;

	advance(schedule, served);
	late = max_t(s64, now + schedule->step.ns / 2 - schedule->step.end, 0);
	schedule->step.end += late;
	schedule->turn_end += late;
}

struct op_step op_schedule_join(struct op_schedule *schedule, unsigned int nr_registers)
{
	u64 now = ktime_get_ns();
	struct op_step step;

	write_seqlock(&schedule->lock);
	if (!schedule->start) {
		schedule->start = now;
		begin_at_random(schedule, nr_registers, now);
	}
	catch_up(schedule, now);
	step = schedule->step;
	write_sequnlock(&schedule->lock);
	return step;
}

static struct op_step present_step(struct op_schedule *schedule)
{
	struct op_step step;
	unsigned int sequence;

	do {
		sequence = read_seqbegin(&schedule->lock);
		step = schedule->step;
	} while (read_seqretry(&schedule->lock, sequence));
	return step;
}

/* All lanes come at about the same time. The first decides, and the others only read. */
struct op_step op_schedule_next(struct op_schedule *schedule, const struct op_step *last,
				const struct op_outcome *outcome)
{
	u64 now = ktime_get_ns();
	struct op_step step = present_step(schedule);

	if (step.end > now)
		return step;
	write_seqlock(&schedule->lock);
	if (outcome->cost_ns)
		op_turn_budget_spend(&schedule->budget, outcome->cost_ns);
	if (schedule->step.end <= now) {
		unsigned long served = last->turn == schedule->step.turn ? outcome->served :
									   ALL_SERVED;

		/* Events that are owed a turn get it, even from a lane that always sleeps. */
		if (outcome->slept && !op_turns_unserved(&schedule->turns, served))
			catch_up(schedule, now);
		else
			move_on(schedule, served, now);
	}
	step = schedule->step;
	write_sequnlock(&schedule->lock);
	return step;
}
