/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The arithmetic of slots: with N counters, slot s is counter s % N in set s / N. */
#pragma once

#include "libop/model/event.h"

#include <limits.h>

#define OP_MAX_COUNTERS 32
#define OP_NO_SLOT UINT_MAX

/*
 * Gives each of @nr_events a slot on one of its @allowed counters, using the fewest sets and then
 * the lexicographically smallest slots. An event allowed on none of the @counters gets OP_NO_SLOT.
 * Returns the number of sets.
 */
unsigned int op_assign_slots(const uint32_t *allowed, unsigned int nr_events, unsigned int counters,
			     unsigned int *slots);

/* An event's directory is its slot if there is such a directory, or else the lowest unused one. */
void op_assign_directories(const unsigned int *slots, unsigned int nr_events,
			   unsigned int *directories);
