// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/waits/wakeups.h"

#include "opcontrol/engine/ring.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>

#define RING_SIZE ((size_t)1 << 20)
#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode, which the kernel fixes */

struct wakeup_record {
	struct perf_event_header header;
	uint64_t time;
	uint32_t size;
	char fields[];
};

struct listener {
	int fd;
	struct perf_ring ring;
};

struct wakeups {
	unsigned int offset;
	wakeup_handler *handle;
	void *context;
	GArray *listeners;
	bool lost;
};

/* A tracepoint knows threads only by their numbers there. */
static bool in_first_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == FIRST_PID_NAMESPACE;
}

static void close_listener(void *data)
{
	struct listener *listener = data;

	perf_ring_close(&listener->ring);
	op_close(&listener->fd);
}

static bool listen_on(struct wakeups *self, uint64_t tracepoint, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = tracepoint,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.disabled = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	struct listener listener = { op_perf_open(&attr, -1, cpu, -1), { .size = RING_SIZE } };
	bool opened = listener.fd >= 0 && perf_ring_attach(&listener.ring, listener.fd, NULL);

	g_array_append_val(self->listeners, listener);
	return opened;
}

struct wakeups *wakeups_open(struct op_trace_field woken, wakeup_handler *handle, void *context)
{
	if (!woken.tracepoint || !in_first_pid_namespace())
		return NULL;

	g_autoptr(GArray) cpus = op_online_cpus();
	struct wakeups *self = g_new0(struct wakeups, 1);

	self->offset = woken.offset;
	self->handle = handle;
	self->context = context;
	self->listeners = g_array_new(false, false, sizeof(struct listener));
	g_array_set_clear_func(self->listeners, close_listener);
	for (unsigned int i = 0; self && i < cpus->len; i++)
		if (!listen_on(self, woken.tracepoint, g_array_index(cpus, int, i)))
			g_clear_pointer(&self, wakeups_close);
	return self;
}

void wakeups_close(struct wakeups *self)
{
	g_array_unref(self->listeners);
	g_free(self);
}

void wakeups_switch(struct wakeups *self, bool on)
{
	for (unsigned int i = 0; i < self->listeners->len; i++)
		ioctl(g_array_index(self->listeners, struct listener, i).fd,
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void read_record(void *context, const struct perf_event_header *header)
{
	const struct wakeup_record *record = (const void *)header;
	struct wakeups *self = context;
	uint32_t tid;

	self->lost |= header->type == PERF_RECORD_LOST;
	if (header->type != PERF_RECORD_SAMPLE || self->offset + sizeof(tid) > record->size)
		return;
	memcpy(&tid, record->fields + self->offset, sizeof(tid));
	self->handle(self->context, tid, record->time);
}

bool wakeups_drain(struct wakeups *self)
{
	self->lost = false;
	for (unsigned int i = 0; i < self->listeners->len; i++)
		perf_ring_drain(&g_array_index(self->listeners, struct listener, i).ring,
				read_record, self);
	return self->lost;
}
