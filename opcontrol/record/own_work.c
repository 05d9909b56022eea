// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/own_work.h"

#include <sys/resource.h>

/* A run holds only so many notes. */
#define FAIR_PART 4

static const struct {
	const char *patterns[8];
	const char *note;
} kinds[NR_OWN_KINDS] = {
	[OWN_SWITCHES] = { { "context-switches", "cgroup-switches", "trace.sched.sched_switch",
			     "trace.sched.sched_waking", "trace.sched.sched_wakeup" },
			   "includes opmux's own, which the interval allows for: ending a slice switches out whatever runs on that CPU, every --mux-interval or 10 ms" },
	[OWN_TIMERS] = { { "trace.irq_vectors.local_timer_*", "trace.timer.hrtimer_*" },
			 "includes opmux's own, which the interval allows for: timers end its slices and take its samples of clocks" },
	[OWN_CALLS] = { { "trace.irq_vectors.call_function_single_*", "trace.csd.*",
			  "trace.ipi.*" },
			"includes opmux's own, which the interval allows for: it interrupts the program to read and switch its counters" },
};

static uint64_t own_switches(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_SELF, &usage) ? 0 : usage.ru_nvcsw + usage.ru_nivcsw;
}

void own_work_begin(struct own_work *self, const struct engine_job *job,
		    const struct engine *engine)
{
	const struct op_event_list *events = &job->plan->events;

	*self = (struct own_work){
		.job = job,
		.calls_per_slice = engine->calls_per_slice,
		.switches_before = own_switches(),
	};
	for (int kind = 0; kind < NR_OWN_KINDS; kind++)
		for (const char *const *pattern = kinds[kind].patterns; *pattern; pattern++)
			for (unsigned int i = 0; i < events->length; i++)
				if (g_pattern_match_simple(*pattern, events->at[i].name))
					self->events[kind] |= OP_BIT(i);
}

/* A call goes to each task that runs at the time. */
void own_work_add(struct own_work *self, const struct op_slice *slice)
{
	self->slices++;
	if (slice->ns)
		self->calls +=
			self->calls_per_slice * (slice->ns / MAX(slice->end - slice->start, 1) + 1);
	op_for_each_bit(event, op_clock_events(&self->job->plan->events))
		self->clock_samples += slice->overflows[event];
}

void own_work_report(struct own_work *self, bool all, GPtrArray *records)
{
	/* Each time, one task makes way for us; a CPU also sees us leave. */
	uint64_t wakings = MAX(own_switches() - self->switches_before, self->slices);
	uint64_t switches = wakings * (target_is_cpus(self->job->target) ? 2 : 1);
	const uint64_t bounds[NR_OWN_KINDS] = {
		[OWN_SWITCHES] = switches,
		[OWN_TIMERS] = switches + self->clock_samples + self->calls,
		[OWN_CALLS] = switches + self->calls,
	};

	for (int kind = 0; kind < NR_OWN_KINDS; kind++) {
		struct op_flaw flaw = { .excess = bounds[kind] - self->told[kind] };

		if (!self->events[kind] || flaw.excess <= (all ? 0 : self->told[kind] / FAIR_PART))
			continue;
		g_ptr_array_add(records,
				op_record_flaw(self->events[kind], flaw, kinds[kind].note));
		self->told[kind] = bounds[kind];
	}
}
