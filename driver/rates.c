// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/math64.h>

#include "libop/model/budget.h"
#include "rates.h"

/* What a sample costs beyond our handler, which cannot time it: the interrupt, and the reader. */
#define UNSEEN_SAMPLE_NS 5000
#define UNSEEN_UNWINDING_NS 5000

/* Of the kernel's limit, the part that one event may use. */
#define AUTOMATIC_PART 4
#define EXPLICIT_PART 2

/* A rate is averaged over about this time. */
#define FADE_NS (250 * NSEC_PER_MSEC)

/* Overflows that a burst may have before it is judged. Hits are never throttled. */
#define INTERRUPTS_OF_GRACE 1
#define HITS_OF_GRACE 64

#define MIN_HARDWARE_PERIOD 100
#define MAX_PERIOD BIT_ULL(40)

static bool is_automatic(unsigned int event)
{
	return op_plan.automatic & BIT(event);
}

static u64 allowed_per_second(const struct op_rates *rates, unsigned int event, unsigned long on)
{
	u64 limit = op_plan.thinned & BIT(event) ? U32_MAX : READ_ONCE(rates->kernel_limit);
	u64 unseen_ns = UNSEEN_SAMPLE_NS + (op_plan.user_stack_size ? UNSEEN_UNWINDING_NS : 0);
	u64 affordable;

	if (!is_automatic(event))
		return limit / EXPLICIT_PART ?: 1;
	affordable = op_sampling_budget(op_plan.budget) * (NSEC_PER_SEC / OP_BUDGET_WHOLE) /
		     (unseen_ns + READ_ONCE(rates->handler_ns)) /
		     hweight_long((on | BIT(event)) & op_plan.automatic);
	return min(affordable, limit / AUTOMATIC_PART) ?: 1;
}

static u64 shortest_period(unsigned int event)
{
	u64 count = op_plan.attrs[event].sample_period;

	if (!is_automatic(event) || op_plan.clocks & BIT(event))
		return count;
	return op_plan.thinned & BIT(event) ? 1 : min_t(u64, count, MIN_HARDWARE_PERIOD);
}

/* The period that keeps the samples of @count events in @ns far enough apart. */
static u64 period_for(const struct op_rate *rate, u64 count, u64 ns)
{
	ns = ns ?: 1;
	/* On x86 a quotient of over 64 bits traps. */
	if (div64_u64(count, ns) > U32_MAX)
		return MAX_PERIOD;
	return min(mul_u64_u64_div_u64(count, READ_ONCE(rate->distance_ns), ns), MAX_PERIOD);
}

static void set_period(struct op_rates *rates, unsigned int event, unsigned long on, u64 count,
		       u64 ns)
{
	struct op_rate *rate = &rates->at[event];
	u64 needed;

	WRITE_ONCE(rate->distance_ns, NSEC_PER_SEC / allowed_per_second(rates, event, on));
	if (op_plan.clocks & BIT(event))
		needed = rate->distance_ns;
	else
		needed = period_for(rate, rate->recent_count, rate->recent_ns);
	/* A throttle does not wait for the average to rise. */
	if (!(op_plan.thinned & BIT(event)))
		needed = max(needed, period_for(rate, count, ns));
	WRITE_ONCE(rate->period, max(shortest_period(event), needed));
}

void op_rates_init(struct op_rates *rates)
{
	unsigned int event;

	rates->kernel_limit = op_plan.max_sample_rate ?: U32_MAX;
	for_each_set_bit(event, &op_plan.sampled, OPROFILE_MAX_EVENTS) {
		set_period(rates, event, op_plan.events, 0, 0);
		/* Hits are cheap to begin with; interrupts start from the count that was given. */
		if (!(op_plan.thinned & BIT(event)))
			rates->at[event].period = max(rates->at[event].period,
						      op_plan.attrs[event].sample_period);
	}
}

void op_rates_observe(struct op_rates *rates, unsigned int event, unsigned long on, u64 count,
		      u64 ns)
{
	struct op_rate *rate = &rates->at[event];

	if (!(op_plan.sampled & BIT(event)) || !ns)
		return;
	rate->recent_count += count;
	rate->recent_ns += ns;
	if (rate->recent_ns > FADE_NS) {
		rate->recent_count /= 2;
		rate->recent_ns /= 2;
	}
	set_period(rates, event, on, count, ns);
}

/* Overflows that come well faster than they are allowed set the period at once. */
void op_rates_note_overflow(struct op_rates *rates, unsigned int event, u64 period, u64 now)
{
	u64 grace = op_plan.thinned & BIT(event) ? HITS_OF_GRACE : INTERRUPTS_OF_GRACE;
	struct op_rate *rate = &rates->at[event];
	u64 ns = now - rate->burst_start;

	if (++rate->burst_length < grace)
		return;
	if (ns < grace * READ_ONCE(rate->distance_ns) / 4 * 3)
		WRITE_ONCE(rate->period,
			   max(READ_ONCE(rate->period), period_for(rate, grace * period, ns)));
	rate->burst_start = now;
	rate->burst_length = 0;
}

/* The kernel lowers its limit by itself, and does not tell modules. */
void op_rates_note_throttle(struct op_rates *rates, u64 overflows_in_tick)
{
	if (overflows_in_tick * HZ < READ_ONCE(rates->kernel_limit))
		WRITE_ONCE(rates->kernel_limit, overflows_in_tick * HZ);
}

void op_rates_note_cost(struct op_rates *rates, u64 ns)
{
	u64 usual = READ_ONCE(rates->handler_ns);

	WRITE_ONCE(rates->handler_ns, (7 * usual + min(ns, 4 * usual + UNSEEN_SAMPLE_NS)) / 8);
}
