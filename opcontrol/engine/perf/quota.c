// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/quota.h"

#include "libop/events/perf.h"

#define DEFAULT_KERNEL_LIMIT 100000
/* How far explicit and automatic counts stay below the limit, which the kernel may lower. */
#define EXPLICIT_MARGIN 2
#define AUTOMATIC_MARGIN 4

/* A measured cost is believed within these bounds. */
#define MIN_INTERRUPT_NS 1000
#define MAX_INTERRUPT_NS 50000
#define MIN_SOFTWARE_NS 50
#define MAX_SOFTWARE_NS 1000
#define MAX_COPYING_NS 20000

#define MIN_COUNTER_GAP_NS 250000 /* perf's own rate */

#define TUNING_WINDOW_NS (200 * OP_NS_PER_MS)
#define SPARE_SAMPLES 16 /* a burst of so few says nothing of the rate */
#define RARE 64		 /* times fewer samples than are allowed */
#define MAX_LOWERING 16	 /* a rare event may yet come in bursts */

uint64_t quota_kernel_limit(void)
{
	return op_perf_max_sample_rate() ?: DEFAULT_KERNEL_LIMIT;
}

/* How many of @events are on at a time, on average. */
static double on_at_once(const struct op_plan *plan, uint32_t events)
{
	double sum = __builtin_popcount(events & plan->always);

	for (const struct op_pool *pool = plan->pools; pool < plan->pools + plan->nr_pools; pool++)
		for (unsigned int turn = 0; turn < pool->nr_turns; turn++)
			sum += (double)__builtin_popcount(events & pool->turns[turn]) /
			       pool->nr_turns;
	return sum;
}

/* A watchpoint traps at every hit, whatever its count. */
static uint32_t adjustable_events(const struct op_event_list *list)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < list->length; i++)
		events |= list->at[i].automatic_count ? OP_BIT(i) : 0;
	return events & ~op_events_of_kind(list, OP_EVENT_WATCH) &
	       ~op_events_of_kind(list, OP_EVENT_DEVICE);
}

static double interrupt_ns(struct cost cost)
{
	return CLAMP(cost.typical, MIN_INTERRUPT_NS, MAX_INTERRUPT_NS);
}

/* Clocks come first, as their rate is known, but leave a third to any others. */
void quota_init(struct quota *self, const struct engine_job *job, const struct costs *costs,
		uint64_t kernel_limit)
{
	const struct op_event_list *events = &job->plan->events;
	uint32_t clocks = op_clock_events(events), adjustable = adjustable_events(events);
	double left =
		(double)op_sampling_budget(job->budget ?: OP_DEFAULT_BUDGET) / OP_BUDGET_WHOLE;
	double clock_ns = interrupt_ns(costs->clock_sample);
	double clock_gap_ns = clock_ns * on_at_once(job->plan, adjustable & clocks) /
			      (adjustable & ~clocks ? left * 2 / 3 : left);
	double dearest_ns = job->stack_copy_size ? MAX_COPYING_NS : MAX_SOFTWARE_NS;
	uint64_t limit_ns = OP_NS_PER_S / kernel_limit;

	*self = (struct quota){ .software_sample_ns = CLAMP(costs->software_sample.typical,
							    MIN_SOFTWARE_NS, dearest_ns) };
	for (unsigned int i = 0; i < events->length; i++)
		self->counts[i] = events->at[i].count;
	op_for_each_bit(i, job->counts_only ? 0 : clocks) {
		uint64_t least = limit_ns * EXPLICIT_MARGIN;

		if (adjustable & OP_BIT(i))
			least = MAX(limit_ns * AUTOMATIC_MARGIN, (uint64_t)clock_gap_ns);
		else if (self->counts[i] < least)
			self->overruled |= OP_BIT(i);
		self->counts[i] = MAX(self->counts[i], least);
		left -= on_at_once(job->plan, adjustable & OP_BIT(i)) * clock_ns /
			(double)self->counts[i];
	}
	self->pool = MAX(left * OP_BUDGET_WHOLE, 1);
	left /= MAX(on_at_once(job->plan, adjustable & ~clocks), 1);
	self->share = MAX(left * OP_BUDGET_WHOLE, 1);
	self->counter_gap_ns =
		MAX((uint64_t)interrupt_ns(costs->counter_sample) * OP_BUDGET_WHOLE / self->share,
		    MAX(limit_ns * AUTOMATIC_MARGIN, MIN_COUNTER_GAP_NS));
}

void tuner_init(struct tuner *self, uint64_t count, bool reaches_all)
{
	*self = (struct tuner){ .count = count,
				.least_count = reaches_all ? count / MAX_LOWERING + 1 : count };
}

bool tuner_follow(struct tuner *self, const struct quota *quota, struct op_reading reading)
{
	uint64_t before = self->count;

	self->events += reading.count;
	self->ns += reading.running_ns;

	double samples = (double)self->events / (double)self->count;
	double allowed = (double)MAX(self->ns, 1) / (double)quota->counter_gap_ns;

	if (self->ns && samples > allowed + SPARE_SAMPLES)
		self->count = (uint64_t)(2 * (double)self->events / allowed);
	else if (self->ns < TUNING_WINDOW_NS)
		return false;
	else if (samples * RARE < allowed)
		self->count = MAX(self->count / 4, self->least_count);
	self->events = self->ns = 0;
	return self->count != before;
}
