// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/run_info.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

/* Only the first CPU's paragraph is read: the whole file is slow on a large machine. */
static void read_cpu(struct op_run_info *info)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[4096];

	while (file && fgets(line, sizeof(line), file) && *line != '\n') {
		char *value = strchr(line, ':');

		if (value && g_str_has_prefix(line, "model name"))
			info->cpu_model = g_intern_string(g_strstrip(value + 1));
		else if (value && g_str_has_prefix(line, "cpu MHz"))
			info->cpu_mhz = (unsigned int)(g_ascii_strtod(value + 1, NULL) + 0.5);
	}
	if (file)
		fclose(file);
}

void run_info_init(struct op_run_info *info, const struct recording *recording, const char *engine,
		   uint64_t start)
{
	const struct op_plan *plan = recording->plan;
	struct utsname system;

	uname(&system);
	*info = (struct op_run_info){
		.engine = g_intern_string(engine),
		.command = g_intern_string(recording->command ? recording->command : ""),
		.host = g_intern_string(system.nodename),
		.cpu_model = g_intern_string(system.machine),
		.scope = recording->scope,
		.start = start,
		.wall_start = g_get_real_time() * OP_NS_PER_US - (op_now() - start),
		.interval_ns = recording->interval_ns,
		.nr_sets = plan->nr_sets,
		.stack_depth = recording->stack_depth,
		.metrics = recording->metrics,
		.marks = recording->marking.adapter,
		.shows_metrics = recording->shows_metrics,
		.separate = recording->separate,
		.image_filter = g_intern_string(recording->image_filter),
		.events = plan->events,
	};
	for (unsigned int i = 0; i < plan->events.length; i++)
		info->sets[i] = plan->placements[i].set;
	read_cpu(info);
}
