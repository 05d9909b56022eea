// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/change.h"

#include "libop/estimate/statistics.h"
#include "libop/model/rotation.h"

#include <math.h>

/* A side whose rounds are this much longer can miss a burst that the other sees as steady. */
#define COARSER 2

/* An estimate, and how far the truth may lie from it. */
struct margins {
	double estimate, below, above;
};

static const struct op_total *whole_of(const struct op_measurement *side)
{
	return side->total->whole ?: side->total;
}

static const struct op_figure *figure_of(const struct op_measurement *side)
{
	return side->part ?: &side->total->figure;
}

static double round_ns(const struct op_measurement *side)
{
	const struct op_total *whole = whole_of(side);

	return whole->figure.exact ? 0 : (double)side->interval_ns / whole->share;
}

static bool is_coarser(const struct op_measurement *side, const struct op_measurement *other)
{
	return round_ns(side) > COARSER * round_ns(other);
}

static double unattributed_share(const struct op_measurement *side)
{
	const struct op_total *whole = whole_of(side);

	return whole->unattributed.estimate / fmax(whole->figure.estimate, 1);
}

/* The count is no floor here: it may hold a burst that the other side had too, and missed. */
static struct margins margins_of_counts(const struct op_total *total, double z)
{
	const struct op_spread *spread = &total->spread;
	double estimate = total->figure.estimate;

	if (total->figure.exact)
		return (struct margins){ .estimate = estimate };

	double chance = op_student_point(spread->freedom, z) * sqrt(spread->variance);
	double margin = hypot(chance, spread->doubt * z / OP_Z95);
	double none_seen = op_gamma_point(1, 1, z) * (1 / total->share - 1);

	return (struct margins){ estimate, fmin(margin, estimate),
				 fmax(margin, none_seen) + spread->blind };
}

/*
 * The most that one unlucky miss can hide: a sample, or if the event took turns, a burst. A side
 * that missed all the bursts knows nothing of them, so their size is taken from the other.
 */
static double largest_miss(const struct op_measurement *side, const struct op_measurement *other)
{
	const struct op_total *whole = whole_of(side);
	const struct op_figure *seen = figure_of(other);
	double miss = fmax(whole->sample_weight - 1, 0);

	if (whole->figure.exact)
		return miss;
	if (is_coarser(side, other))
		miss = fmax(miss, whole->figure.estimate / fmax((double)whole->spread.turns, 1));
	return fmax(miss, seen->variance / fmax(seen->estimate, 1));
}

/*
 * What both sides leave unattributed is taken to be spread evenly. What only this one does, as when
 * it lost samples, may all belong to this part.
 */
static struct margins margins_of_samples(const struct op_measurement *side,
					 const struct op_measurement *other, double z)
{
	const struct op_figure *figure = figure_of(side);
	double miss = largest_miss(side, other);
	double low = op_gamma_point(figure->estimate, figure->variance, -z);
	double high = op_gamma_point(figure->estimate + miss, figure->variance + miss * miss, z);
	double common = fmin(unattributed_share(side), unattributed_share(other));

	low = fmax(low - whole_of(side)->spread.excess, 0);
	if (common < 1)
		high /= 1 - common;
	high += (unattributed_share(side) - common) * whole_of(side)->figure.estimate;
	return (struct margins){ figure->estimate, figure->estimate - low,
				 fmax(high - figure->estimate, 0) };
}

static struct margins margins_of(const struct op_measurement *side,
				 const struct op_measurement *other, double z)
{
	if (side->part || side->total->whole)
		return margins_of_samples(side, other, z);
	return margins_of_counts(side->total, z);
}

static struct margins margins_of_mean(const struct op_measurement *side,
				      const struct op_measurement *other, double z)
{
	struct margins sum = margins_of(side, other, z);

	return (struct margins){ sum.estimate / side->runs, sum.below / side->runs,
				 sum.above / side->runs };
}

/* A few runs often agree by luck, so they are taken to vary at least as much as more runs did. */
static bool borrows_variance(const struct op_measurement *side, const struct op_measurement *other)
{
	return side->runs < other->runs && side->run_variance <= other->run_variance;
}

static double variance_of_mean(const struct op_measurement *side,
			       const struct op_measurement *other)
{
	return (borrows_variance(side, other) ? other : side)->run_variance / side->runs;
}

/* Welch and Satterthwaite's, unless all rests on one side's variance. */
static double freedom_between(const struct op_measurement *a, const struct op_measurement *b)
{
	double of_a = variance_of_mean(a, b), of_b = variance_of_mean(b, a);

	if (borrows_variance(a, b) || borrows_variance(b, a) || of_a + of_b <= 0)
		return MAX(a->runs, b->runs) - 1;
	return pow(of_a + of_b, 2) / (of_a * of_a / (a->runs - 1) + of_b * of_b / (b->runs - 1));
}

/* The scatter of runs includes that of measuring them, so the two margins do not add up. */
static void cover_reruns(struct margins *margins, const struct op_measurement *side,
			 const struct op_measurement *other, double z)
{
	double margin = op_student_point(freedom_between(side, other), z) *
			sqrt(variance_of_mean(side, other));

	margins->below = fmax(margins->below, margin);
	margins->above = fmax(margins->above, margin);
}

/* The r at which top - r * bottom is just its own margin above 0 (Donner and Zou's MOVER-R). */
static double lowest_ratio(const struct margins *top, const struct margins *bottom)
{
	double product = top->estimate * bottom->estimate;
	double room = top->estimate * top->estimate - top->below * top->below;
	double root = sqrt(pow(bottom->estimate * top->below, 2) + pow(bottom->above, 2) * room);

	return room > 0 ? room / (product + root) : 0;
}

/* A loop in step with the rotation can stay out of sight until that has tried every phase. */
static bool may_have_hidden(const struct op_measurement *lower, const struct op_measurement *higher)
{
	const struct op_total *whole = whole_of(lower);

	return lower->part && 2 * lower->part->turns <= higher->part->turns &&
	       !whole->figure.exact && higher->part->turns * whole->share < OP_ROUNDS_PER_PHASE;
}

static bool may_have_missed(const struct op_measurement *lower, const struct op_measurement *higher)
{
	return !lower->complete || may_have_hidden(lower, higher) ||
	       (whole_of(lower)->spread.may_miss_bursts && is_coarser(lower, higher));
}

static enum op_verdict judge(const struct op_range *events, const struct op_measurement *before,
			     const struct op_measurement *after)
{
	if (events->low > 0)
		return may_have_missed(before, after) ? OP_INCONCLUSIVE : OP_INCREASE;
	if (events->high < 0)
		return may_have_missed(after, before) ? OP_INCONCLUSIVE : OP_DECREASE;
	return OP_WITHIN_NOISE;
}

struct op_change op_change_between(const struct op_measurement *before,
				   const struct op_measurement *after, double z)
{
	if (!before->total->figure.measured || !after->total->figure.measured)
		return (struct op_change){ .events = { NAN, NAN, NAN },
					   .percent = { NAN, NAN, NAN } };

	struct margins a = margins_of_mean(before, after, z), b = margins_of_mean(after, before, z);
	bool repeated = before->runs > 1 || after->runs > 1;

	if (repeated) {
		cover_reruns(&a, before, after, z);
		cover_reruns(&b, after, before, z);
	}

	double difference = b.estimate - a.estimate;
	struct op_change change = {
		.exact = !a.below && !a.above && !b.below && !b.above,
		.covers_reruns = repeated,
		.events = { difference, difference - hypot(b.below, a.above),
			    difference + hypot(b.above, a.below) },
		.percent = { 100 * difference / a.estimate, 100 * (lowest_ratio(&b, &a) - 1),
			     100 * (1 / lowest_ratio(&a, &b) - 1) },
	};

	if (change.exact)
		change.percent.low = change.percent.high = change.percent.estimate;
	change.verdict = judge(&change.events, before, after);
	return change;
}
