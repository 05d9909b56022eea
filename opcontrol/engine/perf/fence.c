// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/fence.h"

#include "libop/base/affinity.h"
#include "libop/events/perf.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TOLERANCE 100 /* one part in this many */

struct fence {
	GArray *fds;
	bool starts_at_exec;
};

/* A cgroup without the controller has its parent's CPUs. */
static char *read_v2_cpus(pid_t thread)
{
	g_autofree char *hierarchies = op_read_text("/proc/%d/cgroup", thread);
	char *line = hierarchies ? strstr(hierarchies, "0::/") : NULL;
	char *list = NULL;

	for (char *end; line && !list && (end = strrchr(line, '/')); *end = '\0')
		list = op_read_text("/sys/fs/cgroup%s/cpuset.cpus.effective", strchr(line, '/'));
	return list;
}

static char *read_v1_cpus(pid_t thread)
{
	g_autofree char *name = op_read_text("/proc/%d/cpuset", thread);

	return name ? op_read_text("/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", name) : NULL;
}

/* Where cgroups are mounted by convention. Otherwise, no CPU is left out. */
static GArray *read_cpuset(pid_t thread)
{
	g_autofree char *list = read_v2_cpus(thread) ?: read_v1_cpus(thread);

	return list ? op_parse_cpu_list(list) : NULL;
}

static GArray *keep_allowed(const GArray *cpus, const struct op_affinity *allowed)
{
	GArray *kept = g_array_new(false, false, sizeof(int));

	for (unsigned int i = 0; i < cpus->len; i++)
		if (op_affinity_has(allowed, g_array_index(cpus, int, i)))
			g_array_append_val(kept, g_array_index(cpus, int, i));
	return kept;
}

GArray *fence_cpus(const GArray *threads, const GArray *cpus)
{
	struct op_affinity allowed = { 0 };

	for (unsigned int i = 0; i < threads->len; i++) {
		g_autoptr(GArray) own = read_cpuset(g_array_index(threads, pid_t, i));

		if (!own)
			return NULL;
		for (unsigned int j = 0; j < own->len; j++)
			op_affinity_add(&allowed, g_array_index(own, int, j));
	}

	g_autoptr(GArray) online = op_online_cpus();
	g_autoptr(GArray) usable = keep_allowed(online, &allowed);

	return usable->len && usable->len < online->len ? keep_allowed(cpus, &allowed) : NULL;
}

struct fence *fence_new(const struct engine_job *job, const GArray *threads, bool inherit,
			GError **error)
{
	struct fence *self = g_new0(struct fence, 1);
	struct perf_event_attr attr = op_perf_dummy_attr();

	self->fds = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(self->fds, (GDestroyNotify)op_close);
	attr.enable_on_exec = self->starts_at_exec = job_starts_at_exec(job);
	attr.inherit = inherit;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (unsigned int i = 0; i < threads->len; i++) {
		pid_t thread = g_array_index(threads, pid_t, i);
		int fd = op_perf_open(&attr, thread, -1, -1);

		if (fd < 0) {
			op_perf_fail(error, "the process", &attr, thread);
			fence_free(self);
			return NULL;
		}
		g_array_append_val(self->fds, fd);
	}
	return self;
}

void fence_free(struct fence *self)
{
	g_array_unref(self->fds);
	g_free(self);
}

void fence_switch(struct fence *self, bool on)
{
	for (unsigned int i = 0; !(on && self->starts_at_exec) && i < self->fds->len; i++)
		ioctl(g_array_index(self->fds, int, i),
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct op_record *fence_check(struct fence *self, uint64_t seen_ns)
{
	uint64_t ran_ns = 0;
	struct {
		uint64_t count, running_ns;
	} values;

	for (unsigned int i = 0; i < self->fds->len; i++)
		if (read(g_array_index(self->fds, int, i), &values, sizeof(values)) > 0)
			ran_ns += values.running_ns;
	if (ran_ns <= seen_ns + seen_ns / TOLERANCE + OP_NS_PER_MS)
		return NULL;
	return op_record_lack(
		"the program left the cpuset that it began in, so %.0f%% of its time is missing from all figures; start it in the wider cpuset",
		100 * (double)(ran_ns - seen_ns) / (double)ran_ns);
}
