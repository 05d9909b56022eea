/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stretches of wall time, and sets of them. */
#pragma once

#include "libop/base/util.h"

/* In nanoseconds since 1970. The end is not part of it. */
struct op_stretch {
	uint64_t start, end;
};

#define OP_ALL_TIME ((struct op_stretch){ 0, UINT64_MAX })

static inline uint64_t op_stretch_ns(struct op_stretch stretch)
{
	return stretch.end - MIN(stretch.start, stretch.end);
}

static inline struct op_stretch op_stretch_common(struct op_stretch a, struct op_stretch b)
{
	return (struct op_stretch){ MAX(a.start, b.start), MIN(a.end, b.end) };
}

/* A set is an array of stretches that are in order, and neither touch nor are empty. */
GArray *op_stretches_new(void);
void op_stretches_add(GArray *set, struct op_stretch stretch);

static inline struct op_stretch op_stretch_at(const GArray *set, guint index)
{
	return g_array_index(set, struct op_stretch, index);
}

/* How much of @stretch is in @set. */
uint64_t op_stretches_overlap(const GArray *set, struct op_stretch stretch);
bool op_stretches_hold(const GArray *set, uint64_t time);

/* From the first to the last moment that is in both. */
struct op_stretch op_stretches_hull(const GArray *set, struct op_stretch stretch);

/* A new set of the time that is in both. */
GArray *op_stretches_common(const GArray *a, const GArray *b);
