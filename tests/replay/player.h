/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An engine for a pretend PMU: plays a trace, and reports only what counters would have shown. */
#pragma once

#include "opcontrol/collect/collector.h"
#include "opcontrol/engine/engine.h"
#include "tests/replay/trace.h"

/* No process has this number. */
#define PLAYER_PID (1 << 23)

/* A trace does not react to being measured, so the player slows it as a program would be. */
struct player_costs {
	double hit_ns, sample_ns;
	int pace; /* the event that is also counted all the time, or -1 */
};

/* The trace's n-th event is the recording's n-th. Slices begin at @start. */
bool player_play(const trace *source, const struct engine_job *job,
		 const struct player_costs *costs, uint32_t seed, uint64_t start, collector *sink,
		 GError **error);
