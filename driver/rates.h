/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's sampling periods. An automatic count follows its event's rate, to keep to the budget.
 * Any other is obeyed, unless the kernel would come to throttle the event.
 */
#ifndef OP_RATES_H
#define OP_RATES_H

#include "plan.h"

struct op_rate {
	u64 period; /* 0 for an event that is not sampled */
	u64 recent_count, recent_ns;
	u64 burst_start, burst_length;
	u64 distance_ns; /* the least that samples may have, on average */
};

/* The handler and the lane both write it. Either's value will do, so they take no lock. */
struct op_rates {
	u64 kernel_limit; /* samples a second at which an event is throttled */
	u64 handler_ns; /* that a sample takes, lately */
	struct op_rate at[OPROFILE_MAX_EVENTS];
};

void op_rates_init(struct op_rates *rates);

/* After a slice in which @event counted @count in @ns, beside the others that were @on. */
void op_rates_observe(struct op_rates *rates, unsigned int event, unsigned long on, u64 count,
		      u64 ns);

/* For the handler: a burst of overflows cannot wait for the slice to end. */
void op_rates_note_overflow(struct op_rates *rates, unsigned int event, u64 period, u64 now);
void op_rates_note_throttle(struct op_rates *rates, u64 overflows_in_tick);
void op_rates_note_cost(struct op_rates *rates, u64 ns);

static inline u64 op_rates_period(const struct op_rates *rates, unsigned int event)
{
	return READ_ONCE(rates->at[event].period);
}

#endif
