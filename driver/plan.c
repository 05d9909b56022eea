// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cpumask.h>
#include <linux/hw_breakpoint.h>

#include "libop/model/budget.h"
#include "plan.h"
#include "target.h"

struct op_settings op_settings = {
	.buffer_size = 131072,
	.buffer_watershed = 32768,
	.cpu_buffer_size = 8192,
	.time_slice = 1,
	.auto_time_slice = 1,
};

struct op_plan op_plan;
char op_last_error[160];

static unsigned int probed_counters;

int op_refuse(int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vscnprintf(op_last_error, sizeof(op_last_error), format, arguments);
	va_end(arguments);
	return err;
}

/* How many copies of an event the kernel really schedules together, beside the watchdog's. */
static unsigned int count_copies(u64 config)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = config,
		.pinned = true, /* or perf may rotate in the one too many, just as we look */
	};
	struct perf_event *copies[OPROFILE_MAX_EVENTS];
	int cpu = cpumask_first(cpu_online_mask);
	unsigned int created = 0, running = 0;

	while (created == running && created < ARRAY_SIZE(copies)) {
		struct perf_event *copy;

		copy = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(copy))
			break;
		copies[created++] = copy;
		running += op_is_counting(copy);
	}
	while (created)
		perf_event_release_kernel(copies[--created]);
	return running;
}

void op_settings_init(void)
{
	/* Some CPUs have an extra, fixed counter for instructions, and most have one for cycles. */
	probed_counters = count_copies(PERF_COUNT_HW_BRANCH_MISSES) ?:
			  count_copies(PERF_COUNT_HW_INSTRUCTIONS) ?:
			  max(count_copies(PERF_COUNT_HW_CPU_CYCLES), 1U) - 1;
	op_settings_clear_events();
}

void op_settings_clear_events(void)
{
	op_settings.counters = 0;
	op_settings.budget = OP_DEFAULT_BUDGET;
	op_settings.max_sample_rate = 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(op_settings.events); i++)
		op_settings.events[i] = (struct op_event_settings) {
			.type = PERF_TYPE_RAW,
			.set = OP_DEFAULT_SET,
		};
}

unsigned int op_settings_counters(void)
{
	return op_settings.counters ?: probed_counters;
}

unsigned int op_settings_set_of(unsigned int event)
{
	unsigned int counters = op_settings_counters();

	if (op_settings.events[event].set != OP_DEFAULT_SET)
		return op_settings.events[event].set;
	return counters ? event / counters : 0;
}

int op_format_cpu_type(char *text, size_t size)
{
	if (!probed_counters)
		return scnprintf(text, size, "timer");
#ifdef CONFIG_X86
	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
	    boot_cpu_data.x86_vendor == X86_VENDOR_HYGON)
		return scnprintf(text, size, "x86-64/family%xh", boot_cpu_data.x86);
	return scnprintf(text, size, "i386/arch_perfmon");
#else
	return scnprintf(text, size, "arm/armv8");
#endif
}

/* x86's event select register keeps bits 8 to 11 of the event at bit 32. */
static u64 classic_config(const struct op_event_settings *event)
{
	if (!IS_ENABLED(CONFIG_X86))
		return event->event;
	return (event->event & 0xff) | (event->event & 0xf00) << 24 | event->unit_mask << 8 |
	       event->extra;
}

static void fill_attr(struct perf_event_attr *attr, const struct op_event_settings *event)
{
	attr->size = sizeof(*attr);
	attr->type = event->type;
	attr->config = event->config;
	attr->config1 = event->config1;
	attr->config2 = event->config2;
	attr->sample_period = event->count;
	attr->disabled = true;
	attr->exclude_user = !event->user;
	attr->exclude_kernel = !event->kernel;
	attr->exclude_hv = !event->kernel;

	if (event->precise && event->count) {
		attr->precise_ip = 2; /* no skid */
		/* Or the CPU would reload the period itself, and batch samples past our handler. */
		attr->wakeup_events = 1;
	}
	if (event->type == PERF_TYPE_RAW && !event->config)
		attr->config = classic_config(event);
	if (op_is_clock(attr) && event->count)
		attr->sample_period = max_t(u64, event->count, OP_MIN_CLOCK_PERIOD);
	if (event->type == PERF_TYPE_BREAKPOINT) {
		attr->bp_type = event->config ?: HW_BREAKPOINT_W;
		attr->config = 0;
	}
}

static int check_watchpoint(unsigned int index)
{
	const struct op_event_settings *event = &op_settings.events[index];
	const struct op_event_settings *first = &op_settings.events[__ffs(op_plan.watchpoints)];

	/* arm64 steps over a hit only for perf's own handler; with ours it would trap for ever. */
	if (!IS_ENABLED(CONFIG_X86))
		return op_refuse(-EOPNOTSUPP, "event %u: watchpoints need x86", index);
	if (event->kernel != first->kernel || event->user != first->user)
		return op_refuse(-EINVAL, "event %u: all watchpoints must count the same modes",
				 index);
	return 0;
}

static struct op_pool *pool_of(const struct op_event_settings *event)
{
	if (op_settings.counters)
		return &op_plan.pools[OP_POOL_COUNTERS];
	if (event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT)
		return NULL;
	if (event->type == PERF_TYPE_BREAKPOINT)
		return &op_plan.pools[OP_POOL_DEBUG_REGISTERS];
	return &op_plan.pools[OP_POOL_COUNTERS];
}

static bool is_counted_by_hits(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && !op_is_clock(attr));
}

static int add_event(unsigned int index)
{
	const struct op_event_settings *event = &op_settings.events[index];
	struct op_pool *pool = pool_of(event);

	if (!event->kernel && !event->user)
		return op_refuse(-EINVAL, "event %u counts no mode; set its kernel or user", index);
	if (event->type == PERF_TYPE_TRACEPOINT && !event->kernel)
		return op_refuse(-EINVAL, "event %u is a tracepoint; set its kernel", index);

	fill_attr(&op_plan.attrs[index], event);
	op_plan.events |= BIT(index);
	if (event->count)
		op_plan.sampled |= BIT(index);
	if (event->count && event->auto_count)
		op_plan.automatic |= BIT(index);
	if (op_is_clock(&op_plan.attrs[index]))
		op_plan.clocks |= BIT(index);
	if (is_counted_by_hits(&op_plan.attrs[index]))
		op_plan.thinned |= BIT(index);
	if (pool) {
		unsigned long sets = event->extra_sets | BIT(op_settings_set_of(index));
		unsigned int set;

		for_each_set_bit(set, &sets, OPROFILE_MAX_EVENTS)
			pool->sets[set] |= BIT(index);
	} else {
		op_plan.always |= BIT(index);
	}
	if (event->type != PERF_TYPE_BREAKPOINT)
		return 0;
	op_plan.watchpoints |= BIT(index);
	return check_watchpoint(index);
}

/* A watchpoint would take a register from the sets. */
static void add_pace(unsigned int pace)
{
	const struct op_event_settings *event = &op_settings.events[OP_PACE_INDEX(pace)];

	if (!event->enabled || event->type == PERF_TYPE_BREAKPOINT)
		return;
	fill_attr(&op_plan.pace_attrs[pace], event);
	op_plan.paces |= BIT(pace);
}

static void drop_empty_sets(struct op_pool *pool)
{
	for (unsigned int set = 0; set < OPROFILE_MAX_EVENTS; set++)
		if (pool->sets[set])
			pool->sets[pool->nr_sets++] = pool->sets[set];
}

int op_plan_make(void)
{
	memset(&op_plan, 0, sizeof(op_plan));
	op_plan.turn_ns = op_settings.auto_time_slice ? 0 : op_settings.time_slice * NSEC_PER_MSEC;
	op_plan.budget = op_settings.budget;
	op_plan.max_sample_rate = op_settings.max_sample_rate;
	op_plan.depth = op_settings.backtrace_depth;
	op_plan.user_stack_size = op_settings.user_stack_size;

	for (unsigned int i = 0; i < OPROFILE_MAX_EVENTS; i++) {
		int err = op_settings.events[i].enabled ? add_event(i) : 0;

		if (err)
			return err;
	}
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++)
		add_pace(pace);
	for (struct op_pool *pool = op_plan.pools; pool < op_plan.pools + OP_NR_POOLS; pool++) {
		drop_empty_sets(pool);
		pool->width = op_settings.counters ?: OPROFILE_MAX_EVENTS;
		op_plan.rotates |= pool->nr_sets > 1;
	}
	/* An idle CPU is part of the system: it keeps to a given time_slice, and its clocks run. */
	op_plan.sleeps = !op_target_is_system() ||
			 (!op_plan.turn_ns && !(op_plan.clocks & ~op_plan.always));
	return op_plan.events ? 0 : op_refuse(-EINVAL, "no event is enabled");
}
