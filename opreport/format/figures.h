/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures and marks in words, with no more digits than they deserve. Results are new strings. */
#pragma once

#include "libop/capture/legend.h"
#include "libop/model/mark.h"
#include "libop/profile/phase.h"
#include "libop/profile/profile.h"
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

/* Whether people are better served by a duration than by its count of nanoseconds. */
bool event_is_time(const struct op_event *event);

/* As format_estimate() and format_interval(), for a figure in nanoseconds. */
char *format_time(const struct op_figure *figure);
char *format_time_interval(const struct op_figure *figure);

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

/* Names are any bytes, and NULL where there is none. */
struct mark_words {
	const char *kind; /* "event", "begin", "end" or "loss" */
	const char *name, *stream_name;
	bool has_value; /* it is an event, or a loss of a known number of marks */
	unsigned int nr_fields;
	struct op_field fields[OP_MAX_FIELDS];
};

void mark_describe(struct mark_words *words, const struct op_mark *mark, const op_legend *legend);

/* "NAME=LABEL NAME=NUMBER ...", printable. */
char *mark_format_fields(const struct mark_words *words);

#define NR_PHASE_NUMBERS 9

struct phase_number {
	const char *key, *heading; /* no heading: text says it in a sentence */
	uint64_t value;
	bool is_duration;
	bool known; /* without a matched activity there is no typical duration */
};

/* A phase's counts and durations, in order. */
void phase_numbers(const struct op_phase *phase, struct phase_number numbers[NR_PHASE_NUMBERS]);

/* In percent: sampling of the target's running time, switching of each lane's, the rest of a CPU.
 */
struct expense_shares {
	double budget, sampling, switching, recorder;
};

struct expense_shares expense_shares_of(const op_profile *profile);

/* A sentence on what the recording cost. */
char *format_expense(const op_profile *profile);
