/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The engine that needs no module: threads of ours switch groups of perf events.
 *
 * engine.c deals the target into lanes. A lane is a set of sites, each of which holds all the
 * plan's events for one task or CPU. A pacer is the thread that ends a lane's slices: it switches
 * the sites, reads their counts, and has the sampler turn the rings' contents into records.
 * Start with pacer.c, then lane.c.
 */
#pragma once

#include "opcontrol/engine/costs.h"

struct engine *perf_engine_open(const struct engine_job *job, const struct costs *costs,
				struct queue *queue, GError **error);
