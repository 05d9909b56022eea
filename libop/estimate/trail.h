/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Events that are counted in the same turns err alike: a turn that was busier than its gap misleads
 * about all of them. A trail keeps the steps between an event's turns in little room, by adding
 * each to a place and with a sign that its turn alone decides. Sums of like trails then have about
 * the length that the sums of the steps would have, which tells how much of the errors cancels.
 */
#pragma once

#include <stdint.h>

#define OP_TRAIL_PLACES 32

/* Starts zeroed. */
struct op_trail {
	float steps[OP_TRAIL_PLACES];
};

/* A trail at the length of that part of a figure's margin which it explains. */
struct op_error_shape {
	uint32_t schedule; /* equal if the turns were; 0 if nothing is known */
	int8_t steps[OP_TRAIL_PLACES];
};

/* Spreads any number over 32 bits. */
static inline uint32_t op_trail_key(uint64_t turn)
{
	turn = (turn ^ turn >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	return (turn ^ turn >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
}

static inline void op_trail_add(struct op_trail *trail, uint32_t key, double step)
{
	trail->steps[key % OP_TRAIL_PLACES] += (float)(key / OP_TRAIL_PLACES % 2 ? step : -step);
}

void op_trail_merge(struct op_trail *sum, const struct op_trail *part);

/* The steps make @part of the margin's square, and that rests on @freedom of them. */
struct op_error_shape op_trail_shape(const struct op_trail *trail, uint32_t schedule, double part,
				     double freedom);

/* The margin of a sum whose terms have these @margins, with their signs, and these @shapes. */
double op_combine_margins(const double *margins, const struct op_error_shape *const *shapes,
			  unsigned int length);
