/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A lane is one CPU's rotation and its stream of slices.
 *
 * Locks nest as op_lock, the CPU hotplug lock, a lane's lock, and then either a schedule's lock or
 * perf's locks. A lane's work and the hotplug callbacks begin at the lane's lock.
 *
 * Probes and the overflow handler take no lock. They reach a gate only through their own CPU's
 * pointer, which is set while the lane runs, and all others call that CPU: so a gate is guarded by
 * having interrupts off there. Only its visits and asleep are also written from NMIs and by the
 * lane's work, where a race costs at most a needless or a late wake-up. The plan and the target's
 * kind and cgroup are constant while any lane runs; the target's processes change by atomic bits.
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
void op_lanes_reset(void);

/* Stops counting, but leaves the perf events to op_lane_release(). */
void op_lane_halt(unsigned int cpu);
void op_lane_set_online(unsigned int cpu, bool online);

/* Ends the open slice without a switch. */
void op_lane_cut(unsigned int cpu);

void op_lane_add_totals(unsigned int cpu, unsigned int event, struct op_totals *totals);

#endif
