/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures as text for people, with no more digits than they deserve. Results are new strings. */
#pragma once

#include "libop/profile/timeline.h"

/* With commas between thousands. */
char *format_count(uint64_t count);

/* The rounded estimate, or "not measured". */
char *format_estimate(const struct op_figure *figure);

/* The same, or the exact count. */
char *format_total(const struct op_total *total);

/* "LOW to HIGH", rounded outwards; "exact"; or "-" if not measured. */
char *format_interval(const struct op_figure *figure);

/* The same in less room, where that is possible: "-1.2% +1.4%". */
char *format_relative_interval(const struct op_figure *figure);

/* A percentage that reads 0 or 100 only if it is. */
char *format_share(double share);

/* The next two are in scaled samples: events over @count. They have no commas and no spaces. */
char *format_samples(const struct op_figure *figure, uint64_t count);

/* "LOW-HIGH", rounded outwards, or "exact". */
char *format_samples_interval(const struct op_figure *figure, uint64_t count);

/* The figure as a percentage of @total events, with up to two decimals. */
char *format_part(const struct op_figure *figure, double total);

/* Three digits and a unit: "1.25 ms". */
char *format_duration(uint64_t ns);

/* @value with its last @decimals digits after a point, exactly. */
char *format_decimal(int64_t value, int decimals);

/*
 * The one rule for text and the page: whether its interval is wider than half its size. An estimate
 * of 0 claims nothing, so it is not.
 */
bool is_too_uncertain(const struct op_figure *figure);

/* A column's figure in a bin of the timeline, per second of recording. */
struct op_figure bin_rate(const struct op_bin *bin, unsigned int column);

/* Three digits, as in "1.25M". @rounding is round, floor or ceil. */
char *format_rate(double rate, double (*rounding)(double));
