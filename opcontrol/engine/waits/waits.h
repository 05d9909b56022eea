/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs the reports of switches.h into waits. Their lengths go into the engine's slices as the
 * counts of off-cpu and cpu-wait, and their stacks become those events' samples.
 */
#pragma once

#include "opcontrol/engine/waits/switches.h"

struct waits;

/* For one run. Each switch costs the target @switch_ns. */
struct waits *waits_new(const struct op_event_list *events, uint32_t budget, double switch_ns);
void waits_free(struct waits *self);

/* Each lane's first slice from @time on gets all that open waits have lasted until then. */
void waits_settle(struct waits *self, uint64_t time);

/* The same, and whatever comes after @time is left out. */
void waits_end(struct waits *self, uint64_t time);

/* Takes @records, which are in order. Returns them with samples in place of the switches. */
GPtrArray *waits_pair(struct waits *self, GPtrArray *records);
