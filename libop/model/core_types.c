// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/core_types.h"

#include <linux/perf_event.h>

void op_event_set_variant(struct op_event *event, unsigned int n, const struct op_event *code)
{
	struct op_variant *variant = &event->variants[n];

	event->core_types |= OP_BIT(n);
	variant->type = code->type;
	variant->config = code->config;
	variant->config1 = code->config1;
	variant->config2 = code->config2;
	/* A generic event names its PMU in the upper half of the config. */
	if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE)
		variant->config = (code->config & PERF_HW_EVENT_MASK) |
				  (uint64_t)variant->pmu_type << PERF_PMU_TYPE_SHIFT;
}

struct op_event op_event_variant(const struct op_event *event, unsigned int n)
{
	const struct op_variant *variant = &event->variants[n];
	struct op_event local = *event;

	local.pmu = variant->pmu;
	local.cpus = variant->cpus;
	local.type = variant->type;
	local.config = variant->config;
	local.config1 = variant->config1;
	local.config2 = variant->config2;
	local.nr_core_types = local.core_types = 0;
	return local;
}

static bool lists_cpu(const char *list, unsigned int cpu)
{
	g_autoptr(GArray) cpus = list ? op_parse_cpu_list(list) : NULL;

	for (unsigned int i = 0; cpus && i < cpus->len; i++)
		if (g_array_index(cpus, unsigned int, i) == cpu)
			return true;
	return !cpus;
}

/* nr_core_types for a CPU that no PMU serves. */
static unsigned int type_of(const struct op_event *event, unsigned int cpu)
{
	unsigned int n = 0;

	while (n < event->nr_core_types && !lists_cpu(event->variants[n].cpus, cpu))
		n++;
	return n;
}

bool op_event_on_cpu(const struct op_event *event, unsigned int cpu, struct op_event *local)
{
	unsigned int n = type_of(event, cpu);

	if (event->core_types & OP_BIT(n)) {
		*local = op_event_variant(event, n);
		return true;
	}
	*local = *event;
	return !event->nr_core_types && lists_cpu(event->cpus, cpu);
}

char *op_core_type_names(const struct op_event *event, uint32_t types)
{
	GString *names = g_string_new(NULL);

	op_for_each_bit(n, types)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "",
				       event->variants[n].pmu);
	return g_string_free(names, false);
}

unsigned int op_core_type_of(const struct op_event_list *events, unsigned int cpu)
{
	for (unsigned int i = 0; i < events->length; i++)
		if (events->at[i].nr_core_types)
			return type_of(&events->at[i], cpu);
	return 0;
}
