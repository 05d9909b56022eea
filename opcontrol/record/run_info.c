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

static enum op_scope scope_of(const struct target *target)
{
	if (target->kind == TARGET_CGROUP)
		return OP_SCOPE_CGROUP;
	if (target_is_cpus(target))
		return OP_SCOPE_SYSTEM;
	return target->kind == TARGET_COMMAND ? OP_SCOPE_COMMAND : OP_SCOPE_PROCESS;
}

void run_info_complete(struct op_run_info *info, const struct engine_job *job, const char *engine,
		       uint64_t start)
{
	const struct op_plan *plan = job->plan;
	struct utsname system;

	uname(&system);
	info->engine = g_intern_string(engine);
	info->command = g_intern_string(info->command ?: "");
	info->host = g_intern_string(system.nodename);
	info->cpu_model = g_intern_string(system.machine);
	info->scope = scope_of(job->target);
	info->cgroup = g_intern_string(job->target->cgroup);
	info->start = start;
	info->wall_start = g_get_real_time() * OP_NS_PER_US - (op_now() - start);
	info->interval_ns = job->interval_ns;
	info->budget = job->budget;
	info->nr_sets = plan->nr_sets;
	info->stack_depth = job->stack_depth;
	info->events = plan->events;
	for (unsigned int i = 0; i < plan->events.length; i++)
		info->sets[i] = plan->placements[i].set;
	read_cpu(info);
}
