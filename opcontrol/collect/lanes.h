/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds each lane's samples until the slice that they belong to is known. */
#pragma once

#include "libop/store/run_writer.h"

/* Samples that wait for their slice. Their frames lie one after another in @frames. */
struct lane {
	GArray *samples, *frames;
	uint64_t last_end;
};

struct lane_yield {
	uint64_t kept, strays;
};

/* Of struct lane, by number. */
GHashTable *lanes_new(void);
struct lane *lanes_get(GHashTable *lanes, uint32_t number);

/* Appends struct op_resolved_sample, whose frames stay the lanes'. */
void lanes_list_waiting(GHashTable *lanes, GArray *waiting);

void lane_append(struct lane *lane, const struct op_resolved_sample *sample);
struct lane_yield lane_write_slice(struct lane *lane, const struct op_slice *slice,
				   op_run_writer *writer);
