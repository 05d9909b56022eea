// SPDX-License-Identifier: GPL-2.0-or-later
/* The events that PMUs publish in sysfs, as NAME or PMU.NAME, and raw codes such as r01c2. */
#include "libop/events/catalogue_source.h"

#include "libop/model/core_types.h"

#include <math.h>
#include <string.h>

static uint64_t *config_word(struct op_event *event, const char *name)
{
	if (g_str_equal(name, "config"))
		return &event->config;
	if (g_str_equal(name, "config1"))
		return &event->config1;
	return g_str_equal(name, "config2") ? &event->config2 : NULL;
}

/* A format such as "config:0-7,32-35" lists the bits that take the value, lowest first. */
static bool apply_term(const struct op_pmu *pmu, const char *term, uint64_t value,
		       struct op_event *event)
{
	g_autofree char *format = op_read_text("%s/format/%s", pmu->path, term);
	g_auto(GStrv) parts = g_strsplit(format ? format : term, ":", 2);
	uint64_t *word = parts[0] ? config_word(event, parts[0]) : NULL;
	g_autoptr(GArray) bits = word ? op_parse_cpu_list(parts[1] ? parts[1] : "0-63") : NULL;

	for (unsigned int i = 0; bits && i < bits->len; i++, value >>= 1)
		*word |= (value & 1) << (g_array_index(bits, unsigned int, i) % 64);
	return bits && !value;
}

static bool encode(const struct op_pmu *pmu, const char *terms, struct op_event *event)
{
	g_auto(GStrv) list = g_strsplit(terms, ",", -1);

	for (char **term = list; *term; term++) {
		char *text = *term, *name = strsep(&text, "=");
		uint64_t value = 1;

		if ((text && !op_parse_u64(text, &value)) || !apply_term(pmu, name, value, event))
			return false;
	}
	return true;
}

/* Files such as energy-pkg.unit describe an event; they are none themselves. */
static GPtrArray *events_of(const struct op_pmu *pmu)
{
	GPtrArray *names = op_list_directory(AT_FDCWD, "%s/events", pmu->path);

	for (unsigned int i = names->len; i--;)
		if (strchr(names->pdata[i], '.'))
			g_ptr_array_remove_index(names, i);
	return names;
}

/* Counts are whole numbers, so a scale below 1 calls for a smaller unit. */
static void read_scale(const struct op_pmu *pmu, const char *file, struct op_event *event)
{
	g_autofree char *scale = op_read_text("%s/events/%s.scale", pmu->path, file);
	g_autofree char *unit = op_read_text("%s/events/%s.unit", pmu->path, file);

	event->scale = scale ? fmax(g_ascii_strtod(scale, NULL), 0) : 0;
	event->unit = unit && *unit ? g_intern_string(unit) : NULL;
	if (!event->scale || event->scale >= 1)
		return;
	if (!g_strcmp0(unit, "MiB")) {
		event->scale *= 1 << 20;
		event->unit = g_intern_static_string("bytes");
	} else {
		event->scale *= 1e6;
		event->unit = event->unit ? op_intern_printf("micro%s", unit)
					  : g_intern_static_string("millionths");
	}
}

/* Intel's top-down fractions are read from a register beside slots, and raise no interrupt. */
static void find_leader(const struct op_pmu *pmu, struct op_event *event)
{
	g_autofree char *terms = op_read_text("%s/events/slots", pmu->path);
	struct op_event slots = { 0 };

	if (pmu->core && (event->config & 0x80ff) == 0x8000 && terms && encode(pmu, terms, &slots))
		event->leader_config = slots.config;
}

static bool is_level(const struct op_pmu *pmu, const char *file)
{
	g_autofree char *snapshot = op_read_text("%s/events/%s.snapshot", pmu->path, file);

	return g_strcmp0(snapshot, "1") == 0;
}

static bool find_on(struct op_catalogue *catalogue, const struct op_pmu *pmu, const char *name,
		    struct op_event *event, GError **error)
{
	const char *bare = op_skip_prefix(name, op_intern_printf("%s.", pmu->name));

	if (!bare && !pmu->core)
		return false;

	g_autoptr(GPtrArray) names = events_of(pmu);
	const char *file = op_match_name(names, bare ? bare : name);
	g_autofree char *terms = file ? op_read_text("%s/events/%s", pmu->path, file) : NULL;

	if (!terms)
		return false;

	read_scale(pmu, file, event);
	event->name = bare ? op_intern_printf("%s.%s", pmu->name, file) : file;
	event->description = op_intern_printf("%s of PMU %s%s%s", terms, pmu->name,
					      event->unit ? ", in " : "", event->unit ?: "");
	event->type = pmu->type;
	if (pmu->core && (g_str_equal(file, "mem-loads") || g_str_equal(file, "mem-stores")))
		event->precision = OP_PRECISION_NEEDED;
	if (is_level(pmu, file))
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "%s is a level, not a count; choose another event", event->name);
	if (!encode(pmu, terms, event))
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"%s (%s) needs a parameter that opmux cannot give; choose another event",
			event->name, terms);
	find_leader(pmu, event);

	struct op_pmu device = *pmu;

	device.core = pmu->core && !event->leader_config;
	event->kind = device.core ? OP_EVENT_HARDWARE : OP_EVENT_DEVICE;
	event->kernel_requested = !device.core; /* a device cannot leave a mode out */
	return op_catalogue_bind(catalogue, device.core ? pmu : &device, event, error);
}

/* Each core type has its own code for a name. One with a PMU's prefix matches no other type. */
static void add_variants(struct op_catalogue *catalogue, const char *name, struct op_event *event)
{
	op_for_each_bit(n, op_event_missing_types(event)) {
		struct op_event other = { 0 };

		if (!find_on(catalogue, op_catalogue_nth_core(catalogue, n), name, &other, NULL) ||
		    other.kind != event->kind)
			continue;
		op_event_set_variant(event, n, &other);
		event->description =
			op_intern_printf("%s; %s", event->description, other.description);
	}
}

static bool find_named(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		       struct op_event *event, GError **error)
{
	const GArray *pmus = op_catalogue_pmus(catalogue);

	for (unsigned int i = 0; i < pmus->len && !event->name; i++) {
		if (find_on(catalogue, &g_array_index(pmus, struct op_pmu, i), name, event,
			    error)) {
			add_variants(catalogue, name, event);
			return op_check_fixed_mask(event, unit_mask, error);
		}
	}
	return false;
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	const GArray *pmus = op_catalogue_pmus(catalogue);

	for (unsigned int i = 0; i < pmus->len; i++) {
		const struct op_pmu *pmu = &g_array_index(pmus, struct op_pmu, i);
		g_autoptr(GPtrArray) files = events_of(pmu);

		for (unsigned int j = 0; j < files->len; j++)
			g_ptr_array_add(names, pmu->core ? g_strdup(files->pdata[j])
							 : g_strjoin(".", pmu->name,
								     files->pdata[j], NULL));
	}
}

const struct op_event_source op_sysfs_events = { .find = find_named, .add_names = add_names };

/* Takes a prefix such as "cpu_atom." off @name. */
static const struct op_pmu *core_named_in(struct op_catalogue *catalogue, const char **name)
{
	const GArray *pmus = op_catalogue_pmus(catalogue);

	for (unsigned int i = 0; i < pmus->len; i++) {
		const struct op_pmu *pmu = &g_array_index(pmus, struct op_pmu, i);
		const char *bare = op_skip_prefix(*name, op_intern_printf("%s.", pmu->name));

		if (bare && pmu->core) {
			*name = bare;
			return pmu;
		}
	}
	return op_catalogue_core(catalogue);
}

static bool find_raw(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		     struct op_event *event, GError **error)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	const struct op_pmu *core = core_named_in(catalogue, &name);
	const char *digits = op_skip_prefix(name, "r0x") ?: op_skip_prefix(name, "r");
	guint64 code;

	if (!digits || !g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &code, NULL))
		return false;
	event->name = g_intern_string(lower);
	event->description = "Raw event code";
	event->type = core ? core->type : PERF_TYPE_RAW;
	event->config = code;
	return op_catalogue_bind(catalogue, core, event, error) &&
	       op_check_fixed_mask(event, unit_mask, error);
}

const struct op_event_source op_raw_events = { .find = find_raw };
