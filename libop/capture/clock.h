/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Converts a recorder's time to a run's, from moments that are known on both clocks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct op_shared_moment {
	double seen; /* by the recorder, in its unit */
	double sent; /* in nanoseconds since the run's first sync */
};

struct op_line {
	double rate, offset;
};

/* The line that most of @count > 0 moments are near. Its rate is @unit if they give none. */
struct op_line op_line_fit(const struct op_shared_moment *moments, unsigned int count, double unit);

static inline double op_line_at(struct op_line line, double seen)
{
	return line.offset + line.rate * seen;
}

/* A line, bent to follow a drift that changes. */
struct op_clock {
	struct op_line line;
	GArray *bends;
	double error; /* how far the moments stay from it in nanoseconds, but for odd ones */
};

/* False if there is no rate to be had. Clear @clock in either case. */
bool op_clock_fit(struct op_clock *clock, const struct op_shared_moment *moments,
		  unsigned int count, double unit);
double op_clock_at(const struct op_clock *clock, double seen);
void op_clock_clear(struct op_clock *clock);
