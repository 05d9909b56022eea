// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/cpu_tracker.h"

#include "opcontrol/engine/tracker.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define RING_SIZE ((size_t)512 << 10)

struct cpu_tracker *cpu_tracker_new(unsigned int cpu, GError **error)
{
	struct perf_event_attr attr = { .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING };
	struct cpu_tracker *self = g_new0(struct cpu_tracker, 1);

	self->cpu = cpu;
	self->ring.size = RING_SIZE;
	self->fd = tracker_open(&attr, -1, (int)cpu, error);
	if (self->fd >= 0 && perf_ring_attach(&self->ring, self->fd, error) &&
	    (ioctl(self->fd, PERF_EVENT_IOC_ENABLE, 0) == 0 ||
	     op_fail_errno(error, "cannot follow the processes on CPU %u", cpu)))
		return self;
	cpu_tracker_free(self);
	return NULL;
}

void cpu_tracker_free(struct cpu_tracker *self)
{
	perf_ring_close(&self->ring);
	op_close(&self->fd);
	g_free(self);
}

static uint64_t running_time(const struct cpu_tracker *self)
{
	struct {
		uint64_t count, running_ns;
	} values;

	return read(self->fd, &values, sizeof(values)) == sizeof(values) ? values.running_ns : 0;
}

bool cpu_tracker_is_alive(const struct cpu_tracker *self)
{
	uint64_t before = running_time(self);

	return running_time(self) > before;
}
