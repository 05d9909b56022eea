// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/trail.h"

#include <math.h>

/* A few steps can agree by chance, so it is as if this many more had disagreed. */
#define SCEPTICISM 3
/* Nor are the places enough to show that nothing is left. */
#define MOST_SHARED 0.97

void op_trail_merge(struct op_trail *sum, const struct op_trail *part)
{
	for (int i = 0; i < OP_TRAIL_PLACES; i++)
		sum->steps[i] += part->steps[i];
}

struct op_error_shape op_trail_shape(const struct op_trail *trail, uint32_t schedule, double part,
				     double freedom)
{
	struct op_error_shape shape = { 0 };
	double squares = 0;

	for (int i = 0; i < OP_TRAIL_PLACES; i++)
		squares += (double)trail->steps[i] * trail->steps[i];
	part *= freedom / (freedom + SCEPTICISM);
	if (!(squares > 0 && isfinite(squares) && part > 0 && freedom > 0))
		return shape;
	shape.schedule = schedule;
	for (int i = 0; i < OP_TRAIL_PLACES; i++)
		shape.steps[i] = (int8_t)(INT8_MAX * trail->steps[i] *
					  sqrt(fmin(part, MOST_SHARED) / squares));
	return shape;
}

static double correlation(const struct op_error_shape *a, const struct op_error_shape *b)
{
	int sum = 0;

	for (int i = 0; a->schedule && a->schedule == b->schedule && i < OP_TRAIL_PLACES; i++)
		sum += a->steps[i] * b->steps[i];
	return sum / (double)(INT8_MAX * INT8_MAX);
}

double op_combine_margins(const double *margins, const struct op_error_shape *const *shapes,
			  unsigned int length)
{
	double squares = 0;

	for (unsigned int i = 0; i < length; i++) {
		squares += margins[i] * margins[i];
		for (unsigned int j = 0; j < i; j++)
			squares += 2 * margins[i] * margins[j] * correlation(shapes[i], shapes[j]);
	}
	return isfinite(squares) ? sqrt(fmax(squares, 0)) : INFINITY;
}
