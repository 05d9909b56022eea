/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's generic cache events, by perf's names: L1-dcache-loads, dTLB-store-misses. */
#include "libop/events/catalogue_source.h"

#define LOADS OP_BIT(PERF_COUNT_HW_CACHE_OP_READ)
#define STORES OP_BIT(PERF_COUNT_HW_CACHE_OP_WRITE)
#define PREFETCHES OP_BIT(PERF_COUNT_HW_CACHE_OP_PREFETCH)

static const struct {
	const char *name, *description;
	uint32_t operations;
} caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "Level 1 data cache",
				      LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "Level 1 instruction cache",
				      LOADS | PREFETCHES },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "Last-level cache", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "Data TLB", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "Instruction TLB", LOADS },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "Branch predictor", LOADS },
	[PERF_COUNT_HW_CACHE_NODE] = { "node", "Local memory", LOADS | STORES | PREFETCHES },
};

/* By operation, then by result: access or miss. */
static const char *const suffixes[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "loads", "load-misses" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "stores", "store-misses" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetches", "prefetch-misses" },
};

#define RESULTS PERF_COUNT_HW_CACHE_RESULT_MAX
#define COMBINATIONS (G_N_ELEMENTS(caches) * G_N_ELEMENTS(suffixes) * RESULTS)

/* Describes the @n-th combination of cache, operation and result, unless it makes no sense. */
static bool nth_event(size_t n, struct op_event *event)
{
	size_t result = n % RESULTS;
	size_t operation = n / RESULTS % G_N_ELEMENTS(suffixes);
	size_t cache = n / RESULTS / G_N_ELEMENTS(suffixes);
	const char *suffix = suffixes[operation][result];

	if (!(caches[cache].operations & OP_BIT(operation)))
		return false;
	event->name = op_intern_printf("%s-%s", caches[cache].name, suffix);
	event->description = op_intern_printf("%s %s", caches[cache].description, suffix);
	event->type = PERF_TYPE_HW_CACHE;
	event->config = cache | operation << 8 | result << 16;
	return true;
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	for (size_t n = 0; n < COMBINATIONS; n++)
		if (nth_event(n, event) && !g_ascii_strcasecmp(name, event->name))
			return op_catalogue_bind_generic(catalogue, UINT32_MAX, event, error) &&
			       op_check_fixed_mask(event, unit_mask, error);
	return false;
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	struct op_event event;

	for (size_t n = 0; n < COMBINATIONS; n++)
		if (nth_event(n, &event))
			g_ptr_array_add(names, g_strdup(event.name));
}

const struct op_event_source op_cache_events = { .find = find, .add_names = add_names };
