/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The overflow handler. It runs in any context up to NMI, on the CPU that it samples. */
#ifndef OP_SAMPLE_H
#define OP_SAMPLE_H

#include <asm/local.h>

#include "backtrace.h"
#include "rates.h"

/* Task, softirq, interrupt and NMI. */
#define OP_MAX_NESTING 4

static inline size_t op_max_sample_size(void)
{
	return sizeof(struct oprofile_sample) + OP_MAX_FRAMES * sizeof(u64) +
	       sizeof(struct oprofile_sample_tail) + sizeof(struct oprofile_user_stack) +
	       op_plan.user_stack_size;
}

/* One CPU's state, shared by its counters. */
struct op_sampler {
	unsigned int cpu;
	u32 random;
	local_t nesting;
	void *scratch; /* room for the largest sample at each level of nesting */
	struct op_rates rates;

	/* By event and not by counter, because watchpoints share their registers. */
	struct op_stretch {
		u64 length, passed, chosen;
	} stretches[OPROFILE_MAX_EVENTS];
	atomic_t taken[OPROFILE_MAX_EVENTS]; /* samples since the event was last read */
};

struct op_perf_totals {
	u64 count, enabled_ns, running_ns;
};

/* A perf event, and the event of ours that it counts at present. */
struct op_counter {
	struct perf_event *perf;
	struct op_sampler *sampler;
	unsigned int event;
	bool muted; /* while it is off or being switched */
	struct op_perf_totals totals; /* as last read */

	u64 running_period; /* that a hardware counter was last loaded with */
	u64 last_sample, last_distance, overflows_in_tick;
	atomic64_t throttled_since, throttled_ns;
};

void op_sampler_init(struct op_sampler *sampler, unsigned int cpu, void *scratch);

void op_handle_overflow(struct perf_event *perf, struct perf_sample_data *data,
			struct pt_regs *regs);

bool op_is_throttled(const struct perf_event *perf);

/* Takes the time for which @counter has been throttled, up to now. */
u64 op_take_throttled_ns(struct op_counter *counter);

#endif
