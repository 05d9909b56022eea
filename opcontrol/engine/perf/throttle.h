/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel stops an event that samples too fast, yet lets its running time go on. */
#pragma once

#include "opcontrol/engine/perf/sampler.h"

/* Ignores all but throttle and unthrottle records. */
void perf_throttle_read(struct perf_sampler *sampler, const struct perf_event_header *header);

/*
 * Takes the throttled time out of @slice's running times. Switching an event ends its throttle;
 * those in @staying remain on.
 */
void perf_throttle_apply(struct perf_sampler *sampler, struct op_slice *slice, uint32_t staying);
