/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPU a thread that switches events runs on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* For how long the profiled tasks ran on one CPU. */
struct cpu_use {
	int cpu;
	uint64_t ns;
};

/* Binds the calling thread. */
bool placement_bind(int cpu);

/* Runs the calling thread on @cpu for a moment, if it may. */
void placement_visit(int cpu);

/* The least used CPU of @uses if it is used far less than @current, and otherwise @current. */
int placement_choose(const GArray *uses, int current);

/*
 * Moves the calling thread out of the way of the profiled tasks, within its affinity. A real-time
 * thread would otherwise keep waking on their CPU, even with another one idle. It removes from
 * @uses the CPUs that it may not run on.
 */
void placement_step_aside(GArray *uses);
