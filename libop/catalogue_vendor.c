// SPDX-License-Identifier: GPL-2.0-or-later
/* The CPU vendor's own events and unit masks, from libpfm4. */
#include "libop/catalogue_source.h"

#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

/* libpfm4 knows the CPU by its model alone, so it offers counters that a virtual machine lacks. */
static bool core_table(pfm_pmu_t id, pfm_pmu_info_t *table)
{
	*table = (pfm_pmu_info_t){ .size = sizeof(*table) };
	return pfm_initialize() == PFM_SUCCESS && pfm_get_pmu_info(id, table) == PFM_SUCCESS &&
	       table->is_present && table->type == PFM_PMU_TYPE_CORE;
}

static bool event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return pfm_get_event_info(index, PFM_OS_PERF_EVENT, info) == PFM_SUCCESS;
}

static bool look_up(const char *name, pfm_event_info_t *info)
{
	pfm_pmu_info_t table;

	return pfm_initialize() == PFM_SUCCESS && event_info(pfm_find_event(name), info) &&
	       core_table(info->pmu, &table);
}

/* Sets @preset to the OR of the default masks. */
static GArray *masks_of(const pfm_event_info_t *info, uint64_t *preset)
{
	GArray *masks = g_array_new(false, false, sizeof(struct op_unit_mask));

	for (int i = 0; i < info->nattrs; i++) {
		pfm_event_attr_info_t found = { .size = sizeof(found) };

		if (pfm_get_event_attr_info(info->idx, i, PFM_OS_PERF_EVENT, &found) ||
		    found.type != PFM_ATTR_UMASK)
			continue;
		g_array_append_vals(
			masks, &(struct op_unit_mask){ found.code, found.name, found.desc }, 1);
		if (found.is_dfl)
			*preset |= found.code;
	}
	return masks;
}

/* Returns the mask as libpfm4 wants it after the name: "" for the default, NULL if unknown. */
static char *choose_mask(const pfm_event_info_t *info, const char *text, struct op_event *event)
{
	g_autoptr(GArray) masks = masks_of(info, &event->unit_mask);
	uint64_t number = 0;
	bool numeric = text && op_parse_u64(text, &number);

	if (masks->len)
		event->unit_mask_description = "Default unit mask";
	if (!text || (numeric && !number))
		return g_strdup("");

	for (unsigned int i = 0; i < masks->len; i++) {
		const struct op_unit_mask *mask = &g_array_index(masks, struct op_unit_mask, i);

		if (!numeric && !g_ascii_strcasecmp(text, mask->name)) {
			event->unit_mask = mask->value;
			event->unit_mask_name = g_intern_string(mask->name);
			event->unit_mask_description = mask->description;
			return g_strconcat(":", mask->name, NULL);
		}
	}
	if (!numeric || !masks->len)
		return NULL;
	event->unit_mask = number;
	event->unit_mask_description = "multiple flags";
	return g_strdup_printf(":%#" PRIx64, number);
}

static bool encode(const char *name, const char *mask, struct op_event *event)
{
	g_autofree char *whole = g_strconcat(name, mask, NULL);
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };

	if (pfm_get_os_event_encoding(whole, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request))
		return false;
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	event->config2 = attr.config2;
	return true;
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(name, ".", 2);
	const char *mask_text = parts[0] && parts[1] ? parts[1] : unit_mask;
	pfm_event_info_t info;

	if (!parts[0] || (parts[1] && unit_mask) || !look_up(parts[0], &info))
		return false;
	event->name = info.name;
	event->description = info.desc;
	if (!op_catalogue_has_pmu(catalogue))
		return op_catalogue_bind(catalogue, NULL, event, error);

	g_autofree char *mask = choose_mask(&info, mask_text, event);

	if (!mask || !encode(info.name, mask, event))
		return op_fail(error, OP_ERROR_INPUT,
			       "%s %s; 'opcontrol --list-events' shows its unit masks", info.name,
			       mask_text ? op_intern_printf("has no unit mask '%s'", mask_text)
					 : "needs a unit mask");
	return op_catalogue_bind(catalogue, op_catalogue_core(catalogue), event, error);
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	pfm_event_info_t info;
	pfm_pmu_info_t table;

	for (pfm_pmu_t id = 0; op_catalogue_has_pmu(catalogue) && id < PFM_PMU_MAX; id++) {
		if (!core_table(id, &table))
			continue;
		for (int i = table.first_event; i >= 0; i = pfm_get_event_next(i))
			if (event_info(i, &info))
				g_ptr_array_add(names, g_strdup(info.name));
	}
}

static GArray *unit_masks(const char *name)
{
	pfm_event_info_t info;
	uint64_t preset = 0;
	g_autoptr(GArray) masks = look_up(name, &info) ? masks_of(&info, &preset) : NULL;

	return masks && masks->len ? g_steal_pointer(&masks) : NULL;
}

const struct op_event_source op_vendor_events = {
	.find = find,
	.add_names = add_names,
	.unit_masks = unit_masks,
};
