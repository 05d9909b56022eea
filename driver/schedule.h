/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which events are on until when. For the whole system each lane has a schedule of its own. For
 * any other target all share one, so that their slices of one step can be added up.
 */
#ifndef OP_SCHEDULE_H
#define OP_SCHEDULE_H

#include <linux/seqlock.h>

#include "libop/model/budget.h"
#include "turns.h"

struct op_step {
	u32 number, turn;
	unsigned long events;
	bool rotates;
	u64 ns, end;
};

struct op_schedule {
	seqlock_t lock; /* guards the rest */
	struct op_turns turns;
	struct op_turn_budget budget;
	u64 start, turn_end;
	struct op_step step;
};

/* What a lane has to say of the step that it is leaving. */
struct op_outcome {
	unsigned long served; /* the events that really counted */
	u64 cost_ns; /* of its last switch; 0 if unknown */
	bool slept;
};

/* While no lane follows it. */
void op_schedule_reset(struct op_schedule *schedule);

/* The step for a lane that starts now. */
struct op_step op_schedule_join(struct op_schedule *schedule, unsigned int nr_registers);

/* The step for a lane whose @last has ended. */
struct op_step op_schedule_next(struct op_schedule *schedule, const struct op_step *last,
				const struct op_outcome *outcome);

#endif
