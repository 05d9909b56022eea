// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/lookout.h"

#include "opcontrol/engine/tracker.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define RING_PAGES 16

struct lookout {
	GArray *fds;
	unsigned int nr_rings;
	struct perf_ring rings[];
};

static void follow(struct lookout *self, struct perf_ring *ring, pid_t pid, int cpu, bool from_exec)
{
	struct perf_event_attr attr = { .inherit = true, .enable_on_exec = from_exec };
	int fd = tracker_open(&attr, pid, cpu, NULL);

	if (fd < 0)
		return;
	g_array_append_val(self->fds, fd);
	if (perf_ring_attach(ring, fd, NULL) && !from_exec)
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

struct lookout *lookout_new(const struct engine_job *job, const GArray *cpus)
{
	struct lookout *self = g_malloc0(sizeof(*self) + cpus->len * sizeof(self->rings[0]));

	self->fds = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(self->fds, (GDestroyNotify)op_close);
	self->nr_rings = cpus->len;
	for (unsigned int i = 0; i < cpus->len; i++) {
		self->rings[i].size = (size_t)RING_PAGES * getpagesize();
		for (unsigned int j = 0; j < target_nr_ids(job->target); j++)
			follow(self, &self->rings[i], target_id(job->target, j),
			       g_array_index(cpus, int, i), job_starts_at_exec(job));
	}
	return self;
}

void lookout_free(struct lookout *self)
{
	for (unsigned int i = 0; i < self->nr_rings; i++)
		perf_ring_close(&self->rings[i]);
	g_array_unref(self->fds);
	g_free(self);
}

void lookout_drain(struct lookout *self, GPtrArray *records)
{
	for (unsigned int i = 0; i < self->nr_rings; i++)
		tracker_drain(&self->rings[i], records);
}
