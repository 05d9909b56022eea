/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings as the files hold them, and the plan that a start makes of them. */
#ifndef OP_PLAN_H
#define OP_PLAN_H

#include <linux/perf_event.h>

#include "oprofile_abi.h"

#define OP_DEFAULT_SET U64_MAX

/* The kernel silently lengthens a shorter period of a clock. */
#define OP_MIN_CLOCK_PERIOD 10000

/* The settings of the paces follow those of the events. */
#define OP_PACE_INDEX(pace) (OPROFILE_MAX_EVENTS + (pace))

struct op_event_settings {
	u64 enabled, count, auto_count, precise, kernel, user;
	u64 event, unit_mask, extra;
	u64 type, config, config1, config2;
	u64 set, extra_sets;
};

struct op_settings {
	u64 buffer_size, buffer_watershed, cpu_buffer_size;
	u64 backtrace_depth, time_slice, auto_time_slice;
	u64 user_stack_size; /* 0 while the buffer is closed */
	u64 budget, max_sample_rate;
	u64 counters; /* 0: as many as were probed, for hardware events only */
	struct op_event_settings events[OPROFILE_MAX_EVENTS + OPROFILE_MAX_PACES];
};

enum op_pool_id {
	OP_POOL_COUNTERS,
	OP_POOL_DEBUG_REGISTERS,
	OP_NR_POOLS,
};

/* Sets of events are bit masks, by directory. */
struct op_pool {
	unsigned int width; /* the most that may be on together */
	unsigned int nr_sets;
	unsigned long sets[OPROFILE_MAX_EVENTS]; /* none is empty */
};

struct op_plan {
	unsigned long events, always, watchpoints, clocks;
	unsigned long sampled, automatic;
	unsigned long thinned; /* the handler sees their every hit, and picks the samples */
	unsigned long paces;
	struct op_pool pools[OP_NR_POOLS];
	bool rotates;
	bool sleeps; /* lanes do, while there is nothing to measure */
	u64 turn_ns; /* 0: as the budget allows */
	u32 budget, max_sample_rate;
	unsigned int depth, user_stack_size;
	struct perf_event_attr attrs[OPROFILE_MAX_EVENTS], pace_attrs[OPROFILE_MAX_PACES];
};

/* All three belong to op_lock. The plan is constant while profiling is enabled. */
extern struct op_settings op_settings;
extern struct op_plan op_plan;
extern char op_last_error[160];

void op_settings_init(void);
void op_settings_clear_events(void);
unsigned int op_settings_counters(void);
unsigned int op_settings_set_of(unsigned int event);
int op_format_cpu_type(char *text, size_t size);

int op_plan_make(void);

/* Explains a failure in last_error, and returns @err. */
__printf(2, 3) int op_refuse(int err, const char *format, ...);

/* Not for the attr of a live event: perf rewrites the type of a clock. */
static inline bool op_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static inline bool op_is_counting(const struct perf_event *perf)
{
	return READ_ONCE(perf->state) == PERF_EVENT_STATE_ACTIVE;
}

#endif
