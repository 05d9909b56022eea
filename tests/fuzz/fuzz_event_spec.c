// SPDX-License-Identifier: GPL-2.0-or-later
/* The first line is a list of events, and each other a word of a profile specification. */
#include "libop/events/spec.h"
#include "libop/profile/profile.h"
#include "libop/profile/spec.h"
#include "tests/fuzz/fuzz.h"

#define PMU "sys/bus/event_source/devices/"

static const char *const machine[][2] = {
	{ "proc/cpuinfo", "vendor_id\t: GenuineIntel\ncpu family\t: 6" },
	{ PMU "cpu/type", "4" },
	{ PMU "cpu/format/event", "config:0-7" },
	{ PMU "cpu/format/umask", "config:8-15" },
	{ PMU "cpu/events/mem-loads", "event=0xcd,umask=0x1" },
	{ PMU "msr/type", "9" },
	{ PMU "msr/format/event", "config:0-63" },
	{ PMU "msr/events/tsc", "event=0x00" },
	{ "sys/kernel/tracing/events/sched/sched_switch/id", "316" },
};

static op_catalogue *pretend_catalogue(void)
{
	g_setenv("LIBPFM_FORCE_PMU", "skl", true);
	for (size_t i = 0; i < G_N_ELEMENTS(machine); i++) {
		g_autofree char *path = g_build_filename(fuzz_directory(), machine[i][0], NULL);
		g_autofree char *parent = g_path_get_dirname(path);

		g_mkdir_with_parents(parent, 0700);
		fuzz_file(machine[i][0], machine[i][1], strlen(machine[i][1]));
	}
	return op_catalogue_new(fuzz_directory());
}

/* The daemon keeps its events in this form. */
static void check_round_trip(op_catalogue *catalogue, const struct op_event *event)
{
	g_autofree char *spec = op_event_spell(event, OP_SPELL_SPEC);
	struct op_event_list list = { 0 };
	const struct op_event *again = list.at;
	g_autoptr(GError) error = NULL;

	if (!op_event_list_add(&list, catalogue, spec, &error))
		g_error("%s does not parse back: %s", spec, error->message);
	g_assert(list.length == 1 && g_str_equal(again->name, event->name));
	g_assert(again->type == event->type && again->config == event->config);
	g_assert(again->count == event->count && again->unit_mask == event->unit_mask);
	g_assert(again->kernel == event->kernel && again->user == event->user);
}

static void parse_events(const char *specs, struct op_event_list *list)
{
	static op_catalogue *catalogue;
	GError *error = NULL;

	catalogue = catalogue ?: pretend_catalogue();
	fuzz_outcome(op_event_list_add(list, catalogue, specs, &error), &error);
	for (unsigned int i = 0; i < list->length; i++)
		check_round_trip(catalogue, &list->at[i]);

	g_autofree char *counted = op_event_specs_add_counts(catalogue, specs, &error);

	fuzz_outcome(counted, &error);
}

static void use_selection(op_profile_spec *selection, const struct op_event_list *events)
{
	const char *image = g_intern_static_string("/usr/lib/libc.so.6");
	struct op_function function = { .name = "main" };
	struct op_origin origin = { image, image, .pid = 1, .tid = 2, .function = &function };
	GError *error = NULL;
	g_auto(GStrv) sessions =
		op_profile_spec_sessions(selection, (char *[]){ "current", "saved", NULL }, &error);

	fuzz_outcome(sessions, &error);
	for (unsigned int i = 0; i < events->length; i++)
		op_profile_spec_keeps_event(selection, events, &events->at[i]);
	op_profile_spec_keeps_cpu(selection, 3);
	op_profile_spec_keeps_sample(selection, &origin);
	op_profile_spec_keeps_task(selection, 1, 0);
	op_profile_spec_keeps_phase(selection, g_intern_static_string("load"));
	fuzz_outcome(op_profile_spec_fail_empty(selection, &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) specs = fuzz_take(&data, &size, "\n");
	g_autofree char *rest = g_strndup((const char *)data, size);
	g_auto(GStrv) words = g_strsplit(g_strchomp(rest), "\n", -1);
	struct op_event_list events = { 0 };
	GError *error = NULL;
	g_autoptr(op_profile_spec) selection =
		op_profile_spec_parse((const char *const *)words, &error);

	parse_events(specs->str, &events);
	if (fuzz_outcome(selection, &error))
		use_selection(selection, &events);
	return 0;
}
