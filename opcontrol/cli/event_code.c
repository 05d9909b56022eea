// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/event_code.h"

#include <linux/perf_event.h>

#if defined(__x86_64__) || defined(__i386__)
#define IS_X86 true
#else
#define IS_X86 false
#endif

#define X86_EXTRA_BITS UINT64_C(0xffa40000)

/* The names under which x86's PMU shows what it counts for the kernel's generic events. */
static const char *const sysfs_names[PERF_COUNT_HW_MAX] = {
	[PERF_COUNT_HW_CPU_CYCLES] = "cpu-cycles",
	[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
	[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branch-instructions",
	[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
	[PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
	[PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
};

static bool is_generic(const struct op_event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static bool has_x86_layout(const struct op_event *event)
{
	return IS_X86 && event->kind == OP_EVENT_HARDWARE && !is_generic(event);
}

static bool generic_code(const struct op_event *event, uint64_t *code)
{
	uint32_t id = (uint32_t)event->config; /* above it, a hybrid CPU names its PMU */
	const char *name = event->type == PERF_TYPE_HARDWARE && id < PERF_COUNT_HW_MAX
				   ? sysfs_names[id]
				   : NULL;
	g_autofree char *text = name && event->pmu
					? op_read_text("/sys/bus/event_source/devices/%s/events/%s",
						       event->pmu, name)
					: NULL;
	g_auto(GStrv) terms = g_strsplit_set(text ?: "", "=,", -1);

	return g_strv_length(terms) >= 2 && g_str_equal(terms[0], "event") &&
	       op_parse_u64(terms[1], code);
}

bool event_code(const struct op_event *event, uint64_t *code, GError **error)
{
	if (is_generic(event))
		return generic_code(event, code) ||
		       op_fail(error, OP_ERROR_UNSUPPORTED,
			       "the kernel does not show which code it uses for %s; ask for one of the CPU's own events",
			       event->name);
	/* AMD keeps four more bits of the code at bit 32. */
	*code = has_x86_layout(event) ? (event->config & 0xff) | (event->config >> 24 & 0xf00)
				      : event->config;
	return true;
}

uint64_t event_extra_mask(const struct op_event *event)
{
	return has_x86_layout(event) ? event->config & X86_EXTRA_BITS : 0;
}
