/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU vendor's events and unit masks, from libpfm4: EVENT with a mask field, or EVENT.MASK. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"

#include <perfmon/pfmlib_perf_event.h>

/* libpfm4 goes by the CPU's model, and would offer events that a virtual machine cannot count. */
static bool available(struct op_catalogue *catalogue)
{
	return !catalogue->is_elsewhere && op_catalogue_has_pmu(catalogue) &&
	       pfm_initialize() == PFM_SUCCESS;
}

static bool get_core_pmu(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

static bool get_event(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return index >= 0 && pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

struct vendor_event {
	pfm_pmu_info_t pmu;
	pfm_event_info_t info;
	GArray *masks;	  /* struct op_unit_mask */
	GArray *distinct; /* those that are not another's alias */
	uint64_t default_mask;
	bool has_default; /* an event without masks has the default 0 */
};

static void vendor_event_clear(struct vendor_event *vendor)
{
	g_clear_pointer(&vendor->masks, g_array_unref);
	g_clear_pointer(&vendor->distinct, g_array_unref);
}

typedef struct vendor_event vendor_event;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vendor_event, vendor_event_clear)

static bool load_event(const char *name, struct vendor_event *vendor)
{
	if (!get_event(pfm_find_event(name), &vendor->info) ||
	    !get_core_pmu(vendor->info.pmu, &vendor->pmu))
		return false;

	vendor->masks = g_array_new(false, false, sizeof(struct op_unit_mask));
	vendor->distinct = g_array_new(false, false, sizeof(struct op_unit_mask));
	for (int i = 0; i < vendor->info.nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };
		struct op_unit_mask mask;

		if (pfm_get_event_attr_info(vendor->info.idx, i, PFM_OS_NONE, &attr) !=
			    PFM_SUCCESS ||
		    attr.type != PFM_ATTR_UMASK)
			continue;
		mask = (struct op_unit_mask){ attr.code, attr.name, attr.desc };
		g_array_append_val(vendor->masks, mask);
		if (!attr.equiv)
			g_array_append_val(vendor->distinct, mask);
		if (attr.is_dfl) {
			vendor->default_mask |= attr.code;
			vendor->has_default = true;
		}
	}
	vendor->has_default |= !vendor->masks->len;
	return true;
}

/* Each choose_ function records the choice in @event and appends it to libpfm4's @request. */
static bool choose_by_name(const struct vendor_event *vendor, const char *name,
			   struct op_event *event, GString *request)
{
	for (unsigned int i = 0; i < vendor->masks->len; i++) {
		const struct op_unit_mask *mask =
			&g_array_index(vendor->masks, struct op_unit_mask, i);

		if (g_ascii_strcasecmp(name, mask->name))
			continue;
		event->unit_mask = mask->value;
		event->unit_mask_name = g_intern_string(mask->name);
		event->unit_mask_description = mask->description;
		g_string_append_printf(request, ":%s", mask->name);
		return true;
	}
	return false;
}

/* NULL also when several masks share @value: they differ in bits that the number does not show. */
static const struct op_unit_mask *only_mask(const struct vendor_event *vendor, uint64_t value,
					    bool *shared)
{
	const struct op_unit_mask *found = NULL;

	for (unsigned int i = 0; i < vendor->distinct->len; i++) {
		const struct op_unit_mask *mask =
			&g_array_index(vendor->distinct, struct op_unit_mask, i);

		if (mask->value != value)
			continue;
		if (found) {
			*shared = true;
			return NULL;
		}
		found = mask;
	}
	return found;
}

static bool choose_by_number(const struct vendor_event *vendor, uint64_t value,
			     struct op_event *event, GString *request)
{
	bool shared = false;
	const struct op_unit_mask *mask = only_mask(vendor, value, &shared);

	event->unit_mask = value;
	if (mask) {
		event->unit_mask_description = mask->description;
		g_string_append_printf(request, ":%s", mask->name);
		return true;
	}
	if (shared || !value)
		return false;

	event->unit_mask_description = "Combined unit masks";
	for (; value; value &= value - 1) {
		mask = only_mask(vendor, value & -value, &shared);
		if (!mask)
			return false;
		g_string_append_printf(request, ":%s", mask->name);
	}
	return true;
}

static bool choose_mask(const struct vendor_event *vendor, const char *text, struct op_event *event,
			GString *request)
{
	uint64_t value = vendor->default_mask;

	if (text && !op_parse_u64(text, &value))
		return choose_by_name(vendor, text, event, request);
	if (text && (!vendor->has_default || value != vendor->default_mask))
		return choose_by_number(vendor, value, event, request);

	/* libpfm4 adds the default itself, and refuses the request if there is none. */
	event->unit_mask = value;
	if (vendor->masks->len)
		event->unit_mask_description = "Default unit mask";
	return true;
}

static bool encode(const char *request, struct op_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };

	if (pfm_get_os_event_encoding(request, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument) !=
	    PFM_SUCCESS)
		return false;
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	event->config2 = attr.config2;
	return true;
}

static bool refuse_mask(const struct vendor_event *vendor, const char *text, GError **error)
{
	const char *name = vendor->info.name, *example;

	if (!vendor->masks->len)
		return op_fail(error, OP_ERROR_INPUT,
			       "%s has no unit masks; leave that field empty", name);
	example = g_array_index(vendor->masks, struct op_unit_mask, 0).name;
	if (!text)
		return op_fail(
			error, OP_ERROR_INPUT,
			"%s needs a unit mask; name one from 'opcontrol --list-events', as in %s.%s",
			name, name, example);
	return op_fail(
		error, OP_ERROR_INPUT,
		"unit mask '%s' of %s is unknown or ambiguous; name one from 'opcontrol --list-events', as in %s.%s",
		text, name, name, example);
}

/* Among several core PMUs, a code means something only on the one that it was encoded for. */
static const struct op_pmu *pmu_of_type(struct op_catalogue *catalogue, uint32_t type)
{
	const GArray *pmus = op_catalogue_pmus(catalogue);

	if (!op_catalogue_is_hybrid(catalogue))
		return op_catalogue_core(catalogue);
	for (unsigned int i = 0; i < pmus->len; i++)
		if (g_array_index(pmus, struct op_pmu, i).type == type)
			return &g_array_index(pmus, struct op_pmu, i);
	return NULL;
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(name, ".", 2);
	g_auto(vendor_event) vendor = { 0 };
	g_autoptr(GString) request = g_string_new(NULL);
	const struct op_pmu *pmu;
	const char *mask;

	if (!parts[0] || op_skip_prefix(name, "trace.") || !available(catalogue) ||
	    !load_event(parts[0], &vendor))
		return false;

	mask = parts[1] ? parts[1] : unit_mask;
	g_string_printf(request, "%s::%s", vendor.pmu.name, vendor.info.name);
	if (!(parts[1] ? choose_by_name : choose_mask)(&vendor, mask, event, request) ||
	    !encode(request->str, event))
		return refuse_mask(&vendor, mask, error);

	event->name = vendor.info.name;
	event->description = vendor.info.desc;
	event->count = op_hardware_count(request->str);
	if (parts[1]) {
		event->name = op_intern_printf("%s.%s", event->name, event->unit_mask_name);
		event->unit_mask_name = NULL;
		if (!op_check_fixed_mask(event, unit_mask, error))
			return false;
	}
	pmu = pmu_of_type(catalogue, event->type);
	return pmu && op_catalogue_bind(catalogue, pmu, event, error);
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	/* The library at run time may know more PMUs than the header's PFM_PMU_MAX. */
	const int max_pmus = 4 * PFM_PMU_MAX;
	pfm_event_info_t info;
	pfm_pmu_info_t pmu;

	if (!available(catalogue))
		return;
	for (int id = 0; id < max_pmus; id++) {
		if (!get_core_pmu(id, &pmu))
			continue;
		for (int i = pmu.first_event; get_event(i, &info); i = pfm_get_event_next(i))
			if (pfm_find_event(info.name) == i)
				g_ptr_array_add(names, g_strdup(info.name));
	}
}

static GArray *unit_masks(const char *name)
{
	g_auto(vendor_event) vendor = { 0 };

	return load_event(name, &vendor) && vendor.masks->len ? g_array_ref(vendor.masks) : NULL;
}

const struct op_event_source op_vendor_events = {
	.find = find,
	.add_names = add_names,
	.unit_masks = unit_masks,
};
