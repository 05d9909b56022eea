// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of the vendor's table: [PMU.]NAME, or on x86 EVENT with a named mask for EVENT.MASK.
 */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"

#include "libop/events/cpu_id.h"
#include "libop/model/core_types.h"

#include <string.h>

static const op_table *table_of(struct op_catalogue *catalogue)
{
	return op_catalogue_has_pmu(catalogue) ? op_catalogue_table(catalogue, NULL) : NULL;
}

/* The table of a hybrid Arm is that of its first type of core. */
static const struct op_table_event *find_on(struct op_catalogue *catalogue,
					    const struct op_pmu *pmu, const char *name)
{
	const op_table *table = table_of(catalogue);
	const struct op_table_event *found = op_table_find_event(table, pmu->name, name);

	if (found || pmu != op_catalogue_core(catalogue))
		return found;
	/* With its other cores switched off, a hybrid Intel has a PMU of the usual name. */
	return op_table_find_event(table, "", name) ?: op_table_find_event(table, "cpu_core", name);
}

static void encode(const struct op_pmu *pmu, const struct op_table_event *entry,
		   struct op_event *event)
{
	event->type = pmu->type;
	event->config = entry->config;
	event->config1 = entry->config1;
}

static void add_variants(struct op_catalogue *catalogue, const char *name, struct op_event *event)
{
	op_for_each_bit(n, op_event_missing_types(event)) {
		const struct op_pmu *pmu = op_catalogue_nth_core(catalogue, n);
		const struct op_table_event *entry = find_on(catalogue, pmu, name);
		struct op_event other = { 0 };

		if (!entry)
			continue;
		encode(pmu, entry, &other);
		op_event_set_variant(event, n, &other);
	}
}

static bool find_whole(struct op_catalogue *catalogue, const char *name, struct op_event *event,
		       GError **error)
{
	const struct op_pmu *pmu;

	for (unsigned int n = 0; (pmu = op_catalogue_nth_core(catalogue, n)); n++) {
		const char *prefix = g_str_equal(pmu->name, "cpu")
					     ? "cpu_core."
					     : op_intern_printf("%s.", pmu->name);
		const char *bare = op_skip_prefix(name, prefix);
		const struct op_table_event *entry = find_on(catalogue, pmu, bare ?: name);

		if (!entry)
			continue;
		encode(pmu, entry, event);
		event->name = op_intern_printf("%s%s", bare ? prefix : "", entry->name);
		event->description = entry->description;
		event->count = entry->period;
		event->counters = entry->counters;
		event->precision = entry->precision;
		if (!op_cpu_id_is_arm(op_catalogue_cpu_id(catalogue)))
			event->unit_mask = entry->config >> 8 & 0xff;
		if (event->unit_mask)
			event->unit_mask_description = "Part of the name";
		if (!op_catalogue_bind(catalogue, pmu, event, error))
			return false;
		if (!bare)
			add_variants(catalogue, name, event);
		return true;
	}
	return false;
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	if (op_skip_prefix(name, "trace.") || !table_of(catalogue))
		return false;

	g_autofree char *joined = unit_mask ? g_strconcat(name, ".", unit_mask, NULL) : NULL;

	if (!joined || !find_whole(catalogue, joined, event, NULL))
		return find_whole(catalogue, name, event, error) &&
		       op_check_fixed_mask(event, unit_mask, error);
	event->unit_mask_name = g_intern_string(event->name + strlen(name) + 1);
	event->unit_mask_description = event->description;
	event->name = op_intern_printf("%.*s", (int)strlen(name), event->name);
	return true;
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	const op_table *table = table_of(catalogue);

	for (unsigned int i = 0; table && i < table->nr_events; i++)
		g_ptr_array_add(names, g_strdup(table->events[i].name));
}

const struct op_event_source op_table_events = { .find = find, .add_names = add_names };
