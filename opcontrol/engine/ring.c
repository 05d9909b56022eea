// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t mapped_size(const struct perf_ring *ring)
{
	return ring->size + getpagesize();
}

bool perf_ring_attach(struct perf_ring *ring, int fd, GError **error)
{
	if (ring->control)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) == 0 ||
		       op_fail_errno(error, "cannot share a sample buffer between events");

	int access = PROT_READ | (ring->overwrites ? 0 : PROT_WRITE);
	void *memory = mmap(NULL, mapped_size(ring), access, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED && (errno == EPERM || errno == ENOMEM))
		return op_fail(
			error, OP_ERROR_BUSY,
			"no locked memory is left for sample buffers; end other profilers, or raise ulimit -l or kernel.perf_event_mlock_kb");
	if (memory == MAP_FAILED)
		return op_fail_errno(error, "cannot map a sample buffer");
	ring->control = memory;
	ring->owner = fd;
	return true;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring->control)
		munmap(g_steal_pointer(&ring->control), mapped_size(ring));
}

bool perf_ring_mark(struct perf_ring *ring)
{
	if (!ring->control)
		return false;
	/* Acquire: the kernel's records are visible before the head that announces them. */
	ring->mark = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	return ring->mark != ring->control->data_tail;
}

double perf_ring_fill(const struct perf_ring *ring)
{
	return ring->control ? (double)(ring->mark - ring->control->data_tail) / (double)ring->size
			     : 0;
}

void perf_ring_drain_to_mark(struct perf_ring *ring, perf_ring_reader *read, void *context)
{
	if (!ring->control)
		return;

	const char *data = (char *)ring->control + getpagesize();
	uint64_t tail = ring->control->data_tail;

	while (tail < ring->mark) {
		size_t offset = tail & (ring->size - 1), to_end = ring->size - offset;
		const struct perf_event_header *record = (const void *)(data + offset);

		tail += record->size;
		if (record->size <= to_end) {
			read(context, record);
			continue;
		}

		g_autofree char *whole = g_malloc(record->size);

		memcpy(whole, record, to_end);
		memcpy(whole + to_end, data, record->size - to_end);
		read(context, (const void *)whole);
	}
	/* Release: our reads are done before the kernel may overwrite what they read. */
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

void perf_ring_drain(struct perf_ring *ring, perf_ring_reader *read, void *context)
{
	if (perf_ring_mark(ring))
		perf_ring_drain_to_mark(ring, read, context);
}
