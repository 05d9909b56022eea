// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/estimate.h"

#include "libop/estimate/statistics.h"

#include <math.h>

/* An edge between two turns errs by a twelfth of its square, and noise by a half. */
#define DRIFT_CANCELLED 0.75

static double square(double x)
{
	return x * x;
}

/* What the open turn adds to the squared differences, if the one after it is empty or not. */
static double closing_differences(const struct op_tally *tally, bool then_empty)
{
	return square(tally->this_turn - tally->last_turn) +
	       (then_empty ? square(tally->this_turn) : 0);
}

/* The same for the products of each difference and the one before. */
static double closing_neighbours(const struct op_tally *tally, bool then_empty)
{
	double step = tally->this_turn - tally->last_turn;

	return step * (tally->last_step - (then_empty ? tally->this_turn : 0));
}

void op_tally_add(struct op_tally *tally, const struct op_weight *weight)
{
	if (weight->turn != tally->turn) {
		bool adjacent = weight->turn == tally->turn + 1;

		tally->differences += closing_differences(tally, !adjacent);
		tally->neighbours += closing_neighbours(tally, !adjacent);
		if (adjacent)
			tally->last_step = tally->this_turn - tally->last_turn;
		else
			tally->last_step = weight->turn == tally->turn + 2 ? -tally->this_turn : 0;
		tally->last_turn = adjacent ? tally->this_turn : 0;
		tally->this_turn = 0;
		tally->turn = weight->turn;
		tally->turns++;
	}
	tally->samples++;
	tally->sum += weight->events;
	tally->early += weight->is_early ? weight->events : 0;
	tally->this_turn += weight->events;
	tally->sampling_variance += weight->sampling_variance;
}

/* A function that starts or stops makes a step that is not taken back, and costs little. */
static double drift_of(const struct op_tally *tally, double differences)
{
	double neighbours = tally->neighbours + closing_neighbours(tally, true);

	return DRIFT_CANCELLED * CLAMP(differences + 2 * neighbours, 0, differences);
}

/* Of the variance, what comes from the turns that went unseen. */
static double variance_of_turns(const struct op_tally *tally, const struct op_total *total)
{
	return (1 - total->share) * (tally->differences + closing_differences(tally, true)) / 2;
}

static double variance_of(const struct op_tally *tally, const struct op_total *total)
{
	return tally->sampling_variance + variance_of_turns(tally, total) +
	       square(tally->sum * total->shared_doubt / OP_Z95);
}

struct op_error_shape op_tally_shape(const struct op_tally *tally, const struct op_trail *trail,
				     const struct op_total *total)
{
	total = total->whole ?: total;
	return op_trail_shape(trail, total->spread.schedule,
			      variance_of_turns(tally, total) / variance_of(tally, total),
			      (double)tally->turns);
}

/*
 * The interval is a gamma distribution's, which suits 0 or 5 samples as well as thousands. Its top
 * allows for one more sample, and for a fair part of what no sample accounts for.
 */
struct op_figure op_tally_figure(const struct op_tally *tally, const struct op_total *total)
{
	total = total->whole ?: total;

	struct op_figure figure = { .measured = total->figure.measured, .samples = tally->samples };

	if (!figure.measured)
		return figure;

	double differences = tally->differences + closing_differences(tally, true);
	double variance = variance_of(tally, total);
	double drift = total->spread.may_miss_bursts ? 0 : drift_of(tally, differences);
	double missed = total->sample_weight - 1;
	double in_step = total->early_doubt * fmax(tally->early - total->sample_weight, 0);
	double attributed = total->figure.estimate - total->unattributed.estimate;
	double high = op_gamma_point(tally->sum + missed, variance + square(missed), OP_Z95);

	high = attributed > 0 ? high * total->figure.estimate / attributed : total->figure.high;
	figure.estimate = op_tally_events(tally, total);
	figure.turns = MIN(tally->turns, UINT32_MAX);
	figure.variance = variance - (1 - total->share) * drift / 2;
	figure.low = fmax(op_gamma_point(tally->sum, variance, -OP_Z95) - in_step,
			  (double)tally->samples);
	if (total->surplus)
		figure.low = fmin(figure.low * (1 - total->surplus), figure.estimate);
	figure.low = fmax(figure.low - total->spread.excess, 0);
	figure.high = fmax(fmin(high + in_step, total->figure.high), figure.estimate);
	figure.exact = total->figure.exact && figure.low == figure.high;
	return figure;
}
