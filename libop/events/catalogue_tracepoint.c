// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's tracepoints, as trace.SYSTEM.NAME. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"

#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* A mount that is attached nowhere changes nothing on the machine, and ends with us. */
static int mount_privately(void)
{
	op_autoclose int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static const char *events_directory(struct op_catalogue *catalogue)
{
	static const char *const mounts[] = { "tracing", "debug/tracing" };

	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
		const char *path =
			op_intern_printf("%s/sys/kernel/%s/events", catalogue->root, mounts[i]);

		if (access(path, R_OK | X_OK) == 0)
			return path;
	}
	if (catalogue->tracefs < 0 && !*catalogue->root)
		catalogue->tracefs = mount_privately();
	if (catalogue->tracefs < 0)
		return NULL;
	return op_intern_printf(OP_FD_PATH "/events", catalogue->tracefs);
}

static const char *match_entry(const char *directory, const char *below, const char *name)
{
	g_autoptr(GPtrArray) entries = op_list_directory(AT_FDCWD, "%s/%s", directory, below);

	return op_match_name(entries, name);
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	const char *rest = op_skip_prefix(name, "trace.");

	if (!rest || !strchr(rest, '.'))
		return false;

	const char *directory = events_directory(catalogue);

	if (!directory)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "cannot read the tracepoints in /sys/kernel/tracing for %s; "
			       "run as root, or mount tracefs there and allow access to it",
			       name);

	g_auto(GStrv) parts = g_strsplit(rest, ".", 2);
	const char *system = match_entry(directory, "", parts[0]);
	const char *point = system ? match_entry(directory, system, parts[1]) : NULL;
	g_autofree char *id = point ? op_read_text("%s/%s/%s/id", directory, system, point) : NULL;

	if (!id || !op_parse_u64(id, &event->config))
		return false;
	event->name = op_intern_printf("trace.%s.%s", system, point);
	event->description = op_intern_printf("Tracepoint %s:%s", system, point);
	event->kind = OP_EVENT_TRACEPOINT;
	event->pmu = "tracepoint";
	event->type = PERF_TYPE_TRACEPOINT;
	/* Only the kernel's source tells: these are the users of __perf_count(). */
	event->weighted = g_str_has_prefix(event->name, "trace.sched.sched_stat_");
	event->count = event->weighted ? OP_COUNT_CLOCK_NS : OP_COUNT_TRACEPOINT;
	event->kernel_requested = true;
	return op_check_fixed_mask(event, unit_mask, error);
}

struct op_trace_field op_catalogue_trace_field(struct op_catalogue *catalogue, const char *system,
					       const char *point, const char *field)
{
	const char *directory = events_directory(catalogue);
	struct op_trace_field found = { 0 };

	if (!directory)
		return found;

	g_autofree char *id = op_read_text("%s/%s/%s/id", directory, system, point);
	g_autofree char *format = op_read_text("%s/%s/%s/format", directory, system, point);
	g_autofree char *label = g_strdup_printf(" %s;\toffset:", field);
	const char *place = format ? strstr(format, label) : NULL;

	if (place && id && op_parse_u64(id, &found.tracepoint))
		found.offset = g_ascii_strtoull(place + strlen(label), NULL, 10);
	return found;
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	const char *directory = events_directory(catalogue);
	g_autoptr(GPtrArray) systems =
		directory ? op_list_directory(AT_FDCWD, "%s", directory) : NULL;

	for (unsigned int i = 0; systems && i < systems->len; i++) {
		const char *system = systems->pdata[i];
		g_autoptr(GPtrArray) points =
			op_list_directory(AT_FDCWD, "%s/%s", directory, system);

		for (unsigned int j = 0; j < points->len; j++)
			g_ptr_array_add(names,
					g_strjoin(".", "trace", system, points->pdata[j], NULL));
	}
}

const struct op_event_source op_tracepoint_events = { .find = find, .add_names = add_names };
