/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A lane is one CPU's rotation and its stream of slices.
 *
 * Locks nest as op_lock, the CPU hotplug lock, a lane's lock, perf's locks. A lane's work takes
 * only the last two, and so do the hotplug callbacks.
 */
#ifndef OP_LANE_H
#define OP_LANE_H

#include <linux/types.h>

struct op_totals {
	u64 counted, running_ns, total_ns;
};

int op_lanes_init(void);
void op_lanes_exit(void);

/* These need op_lock. Starting does nothing if the CPU is offline or its lane is running. */
int op_lane_start(unsigned int cpu, bool came_online);
void op_lane_release(unsigned int cpu);
void op_lane_reset(unsigned int cpu);

/* Stops counting, but leaves the perf events to op_lane_release(). */
void op_lane_halt(unsigned int cpu);
void op_lane_set_online(unsigned int cpu, bool online);

/* Ends the open slice without a switch. */
void op_lane_cut(unsigned int cpu);

void op_lane_add_totals(unsigned int cpu, unsigned int event, struct op_totals *totals);

#endif
