/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which PMUs the kernel has, and what kind of CPU they belong to. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"

#include "libop/events/cpu_id.h"
#include "libop/model/core_types.h"

#include <string.h>

#define DEVICES "%s/sys/bus/event_source/devices"

static bool read_pmu(const char *root, const char *name, struct op_pmu *pmu)
{
	const char *path = op_intern_printf(DEVICES "/%s", root, name);
	g_autofree char *type = op_read_text("%s/type", path);
	g_autofree char *cpus = op_read_text("%s/cpus", path);
	g_autofree char *cpumask = op_read_text("%s/cpumask", path);
	uint64_t number;

	if (!type || !op_parse_u64(type, &number))
		return false;
	/* Only core PMUs have a "cpus" file. It is empty while all their CPUs are offline. */
	*pmu = (struct op_pmu){
		.name = g_intern_string(name),
		.path = path,
		.cpus = g_intern_string(cpus ? cpus : cpumask),
		.type = number,
		.core = cpus || !strcmp(name, "cpu") || g_str_has_prefix(name, "armv8_"),
	};
	return !pmu->cpus || *pmu->cpus;
}

/* Of Intel's two core PMUs, the one of the performance cores has the raw type. */
static int rank(const struct op_pmu *pmu)
{
	return pmu->core ? pmu->type != PERF_TYPE_RAW : 2;
}

static int compare_pmus(const void *a, const void *b)
{
	return rank(a) - rank(b);
}

const GArray *op_catalogue_pmus(struct op_catalogue *catalogue)
{
	g_autoptr(GPtrArray) names = NULL;
	struct op_pmu pmu;

	if (catalogue->pmus)
		return catalogue->pmus;

	catalogue->pmus = g_array_new(false, false, sizeof(pmu));
	names = op_list_directory(AT_FDCWD, DEVICES, catalogue->root);
	for (unsigned int i = 0; i < names->len; i++)
		if (read_pmu(catalogue->root, names->pdata[i], &pmu))
			g_array_append_val(catalogue->pmus, pmu);
	g_array_sort(catalogue->pmus, compare_pmus);
	return catalogue->pmus;
}

const struct op_pmu *op_catalogue_nth_core(struct op_catalogue *catalogue, unsigned int n)
{
	const GArray *pmus = op_catalogue_pmus(catalogue);

	if (n >= pmus->len || !g_array_index(pmus, struct op_pmu, n).core)
		return NULL;
	return &g_array_index(pmus, struct op_pmu, n);
}

const struct op_pmu *op_catalogue_core(struct op_catalogue *catalogue)
{
	return op_catalogue_nth_core(catalogue, 0);
}

bool op_catalogue_has_pmu(struct op_catalogue *catalogue)
{
	return op_catalogue_nth_core(catalogue, 0);
}

bool op_catalogue_is_hybrid(struct op_catalogue *catalogue)
{
	return op_catalogue_nth_core(catalogue, 1);
}

static void bind_to_core_type(struct op_catalogue *catalogue, const struct op_pmu *pmu,
			      struct op_event *event)
{
	const struct op_pmu *core;

	for (unsigned int n = 0; (core = op_catalogue_nth_core(catalogue, n)); n++) {
		event->variants[event->nr_core_types++] = (struct op_variant){
			.pmu = core->name,
			.cpus = core->cpus,
			.pmu_type = core->type,
		};
		if (core == pmu) {
			op_event_set_variant(event, n, event);
			event->config = event->variants[n].config;
		}
	}
	event->cpus = pmu->cpus;
}

bool op_catalogue_bind(struct op_catalogue *catalogue, const struct op_pmu *pmu,
		       struct op_event *event, GError **error)
{
	if (!pmu)
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"%s needs hardware counters, and this machine has no PMU (as is usual "
			"in a virtual machine); use cpu-clock, page-faults or another event "
			"from 'opcontrol --list-events'",
			event->name);

	if (pmu->core && op_catalogue_nth_core(catalogue, OP_MAX_CORE_TYPES))
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "this machine has more than %d types of core; use cpu-clock or "
			       "another software event",
			       OP_MAX_CORE_TYPES);

	event->pmu = pmu->name;
	if (!pmu->core)
		event->cpus = pmu->cpus;
	else if (op_catalogue_is_hybrid(catalogue))
		bind_to_core_type(catalogue, pmu, event);
	return true;
}

bool op_catalogue_bind_generic(struct op_catalogue *catalogue, uint32_t types,
			       struct op_event *event, GError **error)
{
	if (!op_catalogue_bind(catalogue, op_catalogue_nth_core(catalogue, __builtin_ctz(types)),
			       event, error))
		return false;
	op_for_each_bit(n, types & op_event_missing_types(event))
		op_event_set_variant(event, n, event);
	return true;
}

const char *op_catalogue_cpu_type(struct op_catalogue *catalogue)
{
	const struct op_pmu *core = op_catalogue_core(catalogue);

	if (!core)
		return "timer";
	if (g_str_has_prefix(core->name, "armv7"))
		return "arm/armv7";
	if (g_str_has_prefix(core->name, "arm") || g_str_has_prefix(core->name, "apple"))
		return "arm/armv8";

	const char *id = op_catalogue_cpu_id(catalogue);

	if (op_cpu_id_is_intel(id))
		return "i386/arch_perfmon";
	if (g_str_has_prefix(id, "AuthenticAMD-") || g_str_has_prefix(id, "HygonGenuine-"))
		return op_intern_printf("x86-64/family%xh", (unsigned int)g_ascii_strtoull(
								    strchr(id, '-') + 1, NULL, 10));
	return op_intern_printf("generic/%s", core->name);
}
