// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/series.h"

#include <math.h>
#include <string.h>

/* Samples are weighted by stratum. These bound the error of that, and the memory. */
#define STRATUM_TOLERANCE 0.1
#define MAX_STRATA 256

struct stratum {
	uint64_t last_turn;
	double counted, estimate;
};

void op_series_init(struct op_series *series, uint64_t interval_ns)
{
	*series = (struct op_series){
		.interval_ns = interval_ns,
		.strata = g_array_new(false, false, sizeof(struct stratum)),
	};
}

void op_series_clear(struct op_series *series)
{
	g_array_unref(series->strata);
}

static bool begins_turn(struct op_series *series, const struct op_stored_slice *slice)
{
	struct op_turn_counter *turn = &series->turn;
	bool continues = turn->number && slice->start == turn->end &&
			 slice->start - turn->start < series->interval_ns / 10 * 9;

	turn->end = slice->end;
	if (continues)
		return false;
	turn->number++;
	turn->start = slice->start;
	return true;
}

static struct stratum *stratum_at(GArray *strata, unsigned int index)
{
	return &g_array_index(strata, struct stratum, index);
}

static double stratum_scale(const struct stratum *stratum)
{
	return stratum->estimate / stratum->counted;
}

static double distance_to_next(GArray *strata, unsigned int index)
{
	return fabs(log(stratum_scale(stratum_at(strata, index)) /
			stratum_scale(stratum_at(strata, index + 1))));
}

static void merge_with_next(GArray *strata, unsigned int index)
{
	struct stratum *next = stratum_at(strata, index + 1);

	next->counted += stratum_at(strata, index)->counted;
	next->estimate += stratum_at(strata, index)->estimate;
	g_array_remove_index(strata, index);
}

static void add_stratum(GArray *strata, const struct stratum *stratum)
{
	g_array_append_val(strata, *stratum);
	if (strata->len < 2)
		return;

	unsigned int closest = strata->len - 2;

	if (distance_to_next(strata, closest) > STRATUM_TOLERANCE) {
		if (strata->len <= MAX_STRATA)
			return;
		for (unsigned int i = 0; i + 1 < strata->len; i++)
			if (distance_to_next(strata, i) < distance_to_next(strata, closest))
				closest = i;
	}
	merge_with_next(strata, closest);
}

/* Neighbouring turns differ by about as much as a turn differs from the time that it stands for. */
static void add_variance(struct op_series *series, double rate, double scale)
{
	for (unsigned int i = 0; i < series->window_length; i++) {
		const struct op_turn *turn = &series->window[i];

		if (!turn->running_ns)
			continue;
		if (series->scaled.turns++) {
			double step = turn->count - series->previous.count -
				      rate * (turn->running_ns - series->previous.running_ns);
			double variance = scale * (scale - 1) * step * step / 2;

			series->scaled.variance += variance;
			series->scaled.variance_squares += variance * variance;
		}
		series->previous = *turn;
	}
}

static struct op_turn window_sum(const struct op_series *series)
{
	struct op_turn sum = { 0 };

	for (unsigned int i = 0; i < series->window_length; i++) {
		sum.count += series->window[i].count;
		sum.running_ns += series->window[i].running_ns;
	}
	return sum;
}

static void close_window(struct op_series *series, uint64_t last_turn)
{
	struct op_turn sum = window_sum(series);
	double scale = sum.running_ns ? fmax(series->window_ns / sum.running_ns, 1) : 1;
	struct stratum stratum = { last_turn, sum.count, sum.count * scale };

	if (sum.running_ns)
		add_variance(series, sum.count / sum.running_ns, scale);
	else
		series->scaled.blind_ns += series->window_ns;
	if (sum.count)
		add_stratum(series->strata, &stratum);
	series->scaled.estimate += stratum.estimate;
	series->scaled.ns += series->window_ns;
	series->scaled.running_ns += fmin(sum.running_ns, series->window_ns);
	series->window_length = 0;
	series->window_ns = 0;
}

void op_series_add(struct op_series *series, const struct op_stored_slice *slice,
		   const struct op_reading *reading)
{
	bool begins = reading && begins_turn(series, slice);

	if (reading && (reading->running_ns || reading->count)) {
		if (begins && series->window_length == OP_WINDOW_TURNS)
			close_window(series, series->turn.number - 1);
		if (begins || !series->window_length)
			series->window[series->window_length++] = (struct op_turn){ 0 };

		struct op_turn *turn = &series->window[series->window_length - 1];

		turn->count += (double)reading->count;
		turn->running_ns += (double)reading->running_ns;
		series->scaled.counted += reading->count;
	}
	series->window_ns += (double)slice->ns;
	series->scaled.slices++;
}

void op_series_finish(struct op_series *series, struct op_scaled *sum)
{
	close_window(series, UINT64_MAX);
	if (series->scaled.ns)
		series->scaled.top_rate = series->scaled.estimate / series->scaled.ns;
	op_scaled_add(sum, &series->scaled);
	series->turn = (struct op_turn_counter){ 0 };
}

double op_series_replay(struct op_series *series, const struct op_stored_slice *slice)
{
	GArray *strata = series->strata;

	begins_turn(series, slice);
	if (!strata->len)
		return 1;
	while (series->stratum + 1 < strata->len &&
	       stratum_at(strata, series->stratum)->last_turn < series->turn.number)
		series->stratum++;
	return stratum_scale(stratum_at(strata, series->stratum));
}

void op_scaled_add(struct op_scaled *sum, const struct op_scaled *part)
{
	sum->counted += part->counted;
	sum->slices += part->slices;
	sum->turns += part->turns;
	sum->estimate += part->estimate;
	sum->variance += part->variance;
	sum->variance_squares += part->variance_squares;
	sum->ns += part->ns;
	sum->running_ns += part->running_ns;
	sum->blind_ns += part->blind_ns;
	sum->top_rate = fmax(sum->top_rate, part->top_rate);
}
