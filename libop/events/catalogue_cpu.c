// SPDX-License-Identifier: GPL-2.0-or-later
/* The catalogue's CPU: its table, its constants, and a model of its counters if it is not here. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"

#include "libop/events/cpu_id.h"
#include "libop/events/slots.h"

#include <errno.h>
#include <math.h>

#define CPUS "%s/sys/devices/system/cpu"
#define TSC_TRIAL_US 5000

const char *op_catalogue_cpu_id(struct op_catalogue *catalogue)
{
	const struct op_pmu *core = op_catalogue_core(catalogue);

	if (!catalogue->cpu_id)
		catalogue->cpu_id = op_cpu_id_read(
			catalogue->root,
			core && core->cpus ? g_ascii_strtoull(core->cpus, NULL, 10) : 0);
	return catalogue->cpu_id;
}

const op_table *op_catalogue_table(struct op_catalogue *catalogue, GError **error)
{
	if (!catalogue->table && !catalogue->no_table)
		catalogue->table =
			op_table_load(op_catalogue_cpu_id(catalogue), &catalogue->no_table);
	if (catalogue->no_table)
		g_propagate_error(error, g_error_copy(catalogue->no_table));
	return catalogue->table;
}

/* Of a hybrid CPU, only the performance cores are modelled. Other PMUs are this machine's. */
struct op_catalogue *op_catalogue_for_cpu(const char *cpu_id, GError **error)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_new("");

	if (!cpu_id)
		return g_steal_pointer(&catalogue);

	struct op_pmu core = { .name = g_intern_static_string(
				       op_cpu_id_is_arm(cpu_id) ? "armv8_pmuv3" : "cpu"),
			       .path = "/nonexistent",
			       .type = PERF_TYPE_RAW,
			       .core = true };

	catalogue->cpu_id = cpu_id;
	catalogue->is_elsewhere = true;
	while (op_catalogue_has_pmu(catalogue))
		g_array_remove_index(catalogue->pmus, 0);
	g_array_prepend_val(catalogue->pmus, core);
	return op_catalogue_table(catalogue, error) ? g_steal_pointer(&catalogue) : NULL;
}

static uint32_t counters_of(const op_table *table, const struct op_event *event)
{
	if (event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES)
		return table->cycles_counters;
	if (event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_INSTRUCTIONS)
		return table->instructions_counters;
	return event->counters ?: OP_LOW_BITS(table->nr_counters);
}

/* An event's config1 goes into a register that few others can share; here, none. */
static enum op_trial try_on_model(const struct op_machine *machine,
				  const struct op_event *const *events, unsigned int nr_events)
{
	uint32_t allowed[OP_MAX_EVENTS];
	unsigned int slots[OP_MAX_EVENTS];
	uint64_t config1 = 0;

	if (events[0]->kind != OP_EVENT_HARDWARE) {
		struct op_machine here = op_this_machine();

		return here.trial(&here, events, nr_events);
	}
	errno = EINVAL;
	if (nr_events > OP_MAX_EVENTS)
		return OP_TRIAL_REFUSED;
	for (unsigned int i = 0; i < nr_events; i++) {
		if (config1 && events[i]->config1 && events[i]->config1 != config1)
			return OP_TRIAL_REFUSED;
		config1 |= events[i]->config1;
		allowed[i] = counters_of(machine->model, events[i]);
	}
	return op_assign_slots(allowed, nr_events, OP_MAX_COUNTERS, slots) == 1 ? OP_TRIAL_RAN
										: OP_TRIAL_REFUSED;
}

struct op_machine op_catalogue_machine(struct op_catalogue *catalogue)
{
	if (!catalogue->is_elsewhere)
		return op_this_machine();
	return (struct op_machine){ .trial = try_on_model,
				    .may_count_kernel = true,
				    .model = catalogue->table };
}

/* How many different lists the CPUs have in this file of their topology. */
static double count_groups(const char *root, const char *file)
{
	g_autoptr(GArray) cpus = op_online_cpus();
	g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; i < cpus->len; i++)
		g_hash_table_add(groups, op_read_text(CPUS "/cpu%u/topology/%s", root,
						      g_array_index(cpus, unsigned int, i), file)
						 ?: g_strdup(""));
	return g_hash_table_size(groups);
}

static double tsc_frequency(void)
{
#ifdef __x86_64__
	uint64_t start = op_now(), ticks = __builtin_ia32_rdtsc();

	g_usleep(TSC_TRIAL_US);
	return round((double)(__builtin_ia32_rdtsc() - ticks) * 1e3 / (double)(op_now() - start)) *
	       1e6;
#else
	return 1e9; /* only for a plan: the tables that ask are Intel's */
#endif
}

static bool has_smt(const struct op_catalogue *catalogue)
{
	g_autofree char *active = op_read_text(CPUS "/smt/active", catalogue->root);

	return catalogue->is_elsewhere ? !op_cpu_id_is_arm(catalogue->cpu_id)
				       : !g_strcmp0(active, "1");
}

/* A hypervisor may hide the PMU's own figure. These are Neoverse V1, N2 and V2. */
static double arm_slots(struct op_catalogue *catalogue)
{
	static const struct {
		const char *id;
		unsigned int slots;
	} cores[] = { { "0x410fd400", 8 }, { "0x410fd490", 5 }, { "0x410fd4f0", 8 } };
	g_autofree char *text = op_read_text("%s/caps/slots", op_catalogue_core(catalogue)->path);
	uint64_t slots;

	if (text && op_parse_u64(text, &slots) && slots)
		return (double)slots;
	for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
		if (op_cpu_id_matches(op_catalogue_cpu_id(catalogue), cores[i].id))
			return cores[i].slots;
	return NAN;
}

double op_catalogue_constant(struct op_catalogue *catalogue, const char *name)
{
	static const struct {
		const char *name, *file;
	} groups[] = { { "num_packages", "package_cpus_list" },
		       { "num_dies", "die_cpus_list" },
		       { "num_cores", "core_cpus_list" } };
	g_autoptr(GArray) cpus = op_online_cpus();
	const char *revision = op_skip_prefix(name, "since_");

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
		if (g_str_equal(name, groups[i].name))
			return count_groups(catalogue->root, groups[i].file);
	if (revision)
		return op_cpu_id_matches(op_catalogue_cpu_id(catalogue), revision);
	if (!g_ascii_strcasecmp(name, "SMT_on"))
		return has_smt(catalogue);
	/* Samples belong to one thread, so a core's figures are only to be had if it has no other.
	 */
	if (g_str_equal(name, "core_wide"))
		return !has_smt(catalogue);
	if (g_str_equal(name, "has_pmem"))
		return g_file_test("/sys/firmware/acpi/tables/NFIT", G_FILE_TEST_EXISTS);
	if (g_str_has_prefix(name, "num_cpus"))
		return cpus->len;
	if (!g_ascii_strcasecmp(name, "system_tsc_freq"))
		return tsc_frequency();
	return g_str_equal(name, "slots") ? arm_slots(catalogue) : NAN;
}
