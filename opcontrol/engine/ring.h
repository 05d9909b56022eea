/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The buffer through which the kernel sends one CPU's perf records. */
#pragma once

#include "libop/events/perf.h"

/* Starts zeroed but for its size, a power of two that is at least a page. */
struct perf_ring {
	size_t size;
	bool overwrites; /* it is never drained, and never full */
	int owner;
	uint64_t mark;
	struct perf_event_mmap_page *control;
};

struct perf_lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

typedef void perf_ring_reader(void *context, const struct perf_event_header *record);

/*
 * Sends an event's records to the ring. The first event owns it, and must stay open. Fails with
 * OP_ERROR_BUSY if the ring does not fit into the locked memory that we are allowed.
 */
bool perf_ring_attach(struct perf_ring *ring, int fd, GError **error);
void perf_ring_close(struct perf_ring *ring);

void perf_ring_drain(struct perf_ring *ring, perf_ring_reader *read, void *context);

/* The same in two steps: the second reads what was there at the first, which tells if any was. */
bool perf_ring_mark(struct perf_ring *ring);
void perf_ring_drain_to_mark(struct perf_ring *ring, perf_ring_reader *read, void *context);

/* The part of the ring that was filled at the mark. */
double perf_ring_fill(const struct perf_ring *ring);
