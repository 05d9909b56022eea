// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/clock.h"

#include "libop/base/util.h"

#include <math.h>
#include <stdlib.h>

#define MOMENTS_PER_BEND 15
#define MAX_ODD_IN_A_ROW 2
/* Over less than this, the syncs' own jitter is worse than any quartz. */
#define MIN_BASELINE (10.0 * OP_NS_PER_MS)

struct bend {
	double seen, correction;
};

static int compare_doubles(const void *a, const void *b)
{
	return OP_COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *values, unsigned int count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

static double median_distance(struct op_line line, const struct op_shared_moment *moments,
			      unsigned int count)
{
	g_autofree double *distances = g_new(double, count);

	for (unsigned int i = 0; i < count; i++)
		distances[i] = moments[i].sent - op_line_at(line, moments[i].seen);
	return median(distances, count);
}

/* Theil's method: the median slope from each moment of the first half to its twin in the second. */
static double median_rate(const struct op_shared_moment *moments, unsigned int count)
{
	g_autofree double *rates = g_new(double, count);
	unsigned int half = (count + 1) / 2, nr_rates = 0;

	for (const struct op_shared_moment *a = moments, *b = a + half; b < moments + count;
	     a++, b++)
		if (b->seen > a->seen)
			rates[nr_rates++] = (b->sent - a->sent) / (b->seen - a->seen);
	return nr_rates ? median(rates, nr_rates) : 0;
}

struct op_line op_line_fit(const struct op_shared_moment *moments, unsigned int count, double unit)
{
	struct op_line line = { .rate = median_rate(moments, count) };

	if (line.rate <= 0 || (unit && moments[count - 1].sent - moments[0].sent < MIN_BASELINE))
		line.rate = unit;
	line.offset = median_distance(line, moments, count);
	return line;
}

static void add_bends(struct op_clock *clock, const struct op_shared_moment *moments,
		      unsigned int count)
{
	size_t nr_bends = MAX(count / MOMENTS_PER_BEND, 1);

	for (size_t i = 0; i < nr_bends; i++) {
		size_t first = i * count / nr_bends, end = (i + 1) * count / nr_bends;
		size_t size = (end - first - 1) | 1; /* odd, so that it has a middle */
		struct bend bend = { moments[first + size / 2].seen,
				     median_distance(clock->line, moments + first, size) };

		g_array_append_val(clock->bends, bend);
	}
}

/* The median distance, or the worst that several moments in a row all have, as after a step. */
static double find_error(const struct op_clock *clock, const struct op_shared_moment *moments,
			 unsigned int count)
{
	g_autofree double *errors = g_new(double, count);
	double lasting = 0, typical;

	for (unsigned int i = 0; i < count; i++)
		errors[i] = fabs(moments[i].sent - op_clock_at(clock, moments[i].seen));
	for (unsigned int i = MAX_ODD_IN_A_ROW; i < count; i++) {
		double least = errors[i];

		for (unsigned int back = 1; back <= MAX_ODD_IN_A_ROW; back++)
			least = fmin(least, errors[i - back]);
		lasting = fmax(lasting, least);
	}
	typical = median(errors, count);
	return fmax(lasting, typical);
}

bool op_clock_fit(struct op_clock *clock, const struct op_shared_moment *moments,
		  unsigned int count, double unit)
{
	clock->line = op_line_fit(moments, count, unit);
	clock->bends = g_array_new(false, false, sizeof(struct bend));
	add_bends(clock, moments, count);
	clock->error = find_error(clock, moments, count);
	return clock->line.rate > 0;
}

/* Straight between two bends, and straight on beyond the outer ones. */
static double correction_at(const GArray *bends, double seen)
{
	const struct bend *low = &g_array_index(bends, struct bend, 0);
	const struct bend *high = low + bends->len - 1;

	while (high - low > 1) {
		const struct bend *middle = low + (high - low) / 2;

		if (middle->seen <= seen)
			low = middle;
		else
			high = middle;
	}
	if (high->seen == low->seen)
		return low->correction;
	return low->correction +
	       (high->correction - low->correction) * (seen - low->seen) / (high->seen - low->seen);
}

double op_clock_at(const struct op_clock *clock, double seen)
{
	return op_line_at(clock->line, seen) + correction_at(clock->bends, seen);
}

void op_clock_clear(struct op_clock *clock)
{
	g_clear_pointer(&clock->bends, g_array_unref);
}
