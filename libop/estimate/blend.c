// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/blend.h"

#include "libop/estimate/statistics.h"

#include <math.h>

/* An event that shares less of its steps' variance with a measure may do so by chance. */
#define MIN_KINSHIP 0.5
/* A burst is often other work than the turns saw, unless the event is the measure's twin. */
#define MAX_KINSHIP 0.7
#define IDENTITY 0.995
/* Fitting a weight makes about this many steps look smaller than they are. */
#define STEPS_PER_WEIGHT 8
#define SHYNESS_OF_MIXING 3.0
#define NOTABLE_DIFFERENCE 0.05
#define MAX_EXCHANGES 32

#define for_each_measure(i) for (int(i) = 0; (i) < OP_NR_MEASURES; (i)++)

/* One measure's estimate, and what is known of its error. */
struct guess {
	bool usable;
	double ratio, estimate;
	double cost_doubt;
	/* Events, squared, of bursts that no turn saw: if the ratio held there, or the slope. */
	double hidden, hidden_by_slope;
	double kinship; /* the chance that the event shared such a burst */
};

struct guesses {
	struct guess by[OP_NR_MEASURES];
	/* With weights w that add up to 1, the squared error is w * error * w, and a constant. */
	double error[OP_NR_MEASURES][OP_NR_MEASURES];
};

static double square(double x)
{
	return x * x;
}

static double per_work(const struct op_amounts *amounts, enum op_amount cost)
{
	double work = amounts->of[OP_AMOUNT_WORK];

	return work > 0 ? fmax(amounts->of[cost] / work, 0) : 0;
}

void op_block_add_gap(struct op_block *block, const struct op_amounts *had,
		      const struct op_amounts *filled)
{
	double own_traps = per_work(filled, OP_AMOUNT_TRAP_DOUBT);

	op_amounts_add(&block->moved_by[OP_COST_OF_TRAPS],
		       own_traps - per_work(had, OP_AMOUNT_TRAP_DOUBT), filled);
	op_amounts_add(&block->moved_by[OP_COST_OF_OWN_HITS], per_work(filled, OP_AMOUNT_HITS),
		       filled);
	op_amounts_add(&block->moved_by[OP_COST_OF_OTHER_HITS], per_work(had, OP_AMOUNT_HITS),
		       filled);
	for_each_measure(i) {
		block->gaps[i].had += square(had->of[i]);
		block->gaps[i].mixed += had->of[i] * filled->of[i];
		block->gaps[i].filled += square(filled->of[i]);
	}
}

void op_block_merge(struct op_block *block, const struct op_block *next)
{
	block->nr_strata += next->nr_strata;
	block->nr_steps += next->nr_steps;
	op_amounts_add(&block->seen, 1, &next->seen);
	op_amounts_add(&block->filled, 1, &next->filled);
	op_amounts_add(&block->all, 1, &next->all);
	for (int i = 0; i < OP_NR_COST_ERRORS; i++)
		op_amounts_add(&block->moved_by[i], 1, &next->moved_by[i]);
	for_each_measure(i) {
		block->gaps[i].had += next->gaps[i].had;
		block->gaps[i].mixed += next->gaps[i].mixed;
		block->gaps[i].filled += next->gaps[i].filled;
	}
}

static double sum_of_products(const struct op_block *block, const struct op_turn_step *steps, int a,
			      int b)
{
	double sum = 0;

	for (unsigned int i = 0; i < block->nr_steps; i++)
		if (steps[i].kind != OP_STEP_EDGE)
			sum += (double)steps[i].of[a] * steps[i].of[b];
	return sum;
}

/* Gaps that differ from their filling by more than turns differ from each other held bursts. */
static void find_hidden(struct guess *guess, const struct op_block *block,
			const struct op_turn_step *steps, int measure)
{
	double seen = block->seen.of[measure], filled = block->filled.of[measure] - seen;
	double factor = filled > 0 ? fmin((block->all.of[measure] - seen) / filled, 2) : 1;
	double surprise = block->gaps[measure].had - 2 * factor * block->gaps[measure].mixed +
			  square(factor) * block->gaps[measure].filled;
	double own = sum_of_products(block, steps, measure, measure);
	double shared = sum_of_products(block, steps, measure, OP_AMOUNT_COUNT);
	double counts = sum_of_products(block, steps, OP_AMOUNT_COUNT, OP_AMOUNT_COUNT);
	double hidden = fmax(surprise - square(factor) * own, 0);

	guess->hidden = hidden * square(guess->ratio);
	if (shared <= 0 || square(shared) < MIN_KINSHIP * own * counts)
		return;
	guess->kinship = fmin(square(shared) / (own * counts), 1);
	if (guess->kinship < IDENTITY)
		guess->kinship = fmin(guess->kinship, MAX_KINSHIP);
	guess->hidden_by_slope = hidden * square(fmin(shared / own, guess->ratio));
}

/* A pace corrects as much of an error in the costs as it shares with the event. */
static double cost_doubt(const struct op_block *block, int measure, double ratio)
{
	double doubt = 0;

	for (int i = 0; i < OP_NR_COST_ERRORS; i++) {
		const double *moved = block->moved_by[i].of;

		doubt = hypot(doubt,
			      moved[OP_AMOUNT_COUNT] -
				      (measure >= OP_AMOUNT_PACE ? ratio * moved[measure] : 0));
	}
	return doubt;
}

static struct guess guess_by(const struct op_block *block, const struct op_turn_step *steps,
			     int measure)
{
	struct guess guess = {
		.usable = block->filled.of[measure] > 0 && block->all.of[measure] > 0,
	};

	if (!guess.usable)
		return guess;
	guess.ratio = block->filled.of[OP_AMOUNT_COUNT] / block->filled.of[measure];
	guess.estimate = guess.ratio * block->all.of[measure];
	guess.cost_doubt = cost_doubt(block, measure, guess.ratio);
	find_hidden(&guess, block, steps, measure);
	return guess;
}

/* Following a burst is wrong if the event did not share it, and so is ignoring it if it did. */
static double hidden_error(const struct guess *guess, double weight)
{
	return (1 - guess->kinship) * square(weight) * guess->hidden +
	       guess->kinship * square(sqrt(guess->hidden_by_slope) - weight * sqrt(guess->hidden));
}

static void add_step_errors(struct guesses *guesses, const struct op_turn_step *step)
{
	double left[OP_NR_MEASURES];

	for_each_measure(i)
		left[i] = step->of[OP_AMOUNT_COUNT] - guesses->by[i].ratio * step->of[i];
	for_each_measure(i)
		for_each_measure(j)
			guesses->error[i][j] += left[i] * left[j];
}

/* The errors of cost add up over the blocks, while chance cancels: hence @repeats. */
static void add_other_errors(struct guesses *guesses, double repeats)
{
	for_each_measure(i) {
		const struct guess *guess = &guesses->by[i];
		double pull = guess->kinship * sqrt(guess->hidden_by_slope * guess->hidden);

		guesses->error[i][i] += guess->hidden;
		for_each_measure(j) {
			guesses->error[i][j] += repeats * guess->cost_doubt *
							guesses->by[j].cost_doubt / square(OP_Z95) -
						pull;
			guesses->error[j][i] -= pull;
		}
	}
}

/* Moves weight from the measure that adds most error to the one that adds least, if any helps. */
static bool exchange(const struct guesses *guesses, double *weights)
{
	double slope[OP_NR_MEASURES] = { 0 };
	int from = -1, to = OP_AMOUNT_WORK;

	for_each_measure(i) {
		for_each_measure(j)
			slope[i] += guesses->error[i][j] * weights[j];
		if (weights[i] > 0 && (from < 0 || slope[i] > slope[from]))
			from = i;
		if (guesses->by[i].usable && slope[i] < slope[to])
			to = i;
	}

	double curvature =
		guesses->error[from][from] + guesses->error[to][to] - 2 * guesses->error[from][to];
	double gain = slope[from] - slope[to];

	if (gain <= 1e-9 * (fabs(slope[from]) + 1))
		return false;

	double moved = gain < curvature * weights[from] ? gain / curvature : weights[from];

	weights[from] -= moved;
	weights[to] += moved;
	return true;
}

/* To a program that is always busy, wall time is running time, and choosing is no fitting. */
static bool wall_differs(const struct guesses *guesses)
{
	const double *work = guesses->error[OP_AMOUNT_WORK], *wall = guesses->error[OP_AMOUNT_WALL];

	return work[OP_AMOUNT_WORK] + wall[OP_AMOUNT_WALL] - 2 * work[OP_AMOUNT_WALL] >
	       NOTABLE_DIFFERENCE * work[OP_AMOUNT_WORK];
}

static void choose_weights(struct guesses *guesses, const struct op_block *block,
			   const struct op_turn_step *steps, unsigned int nr_earlier,
			   double *weights)
{
	for (unsigned int i = 0; i < block->nr_steps; i++)
		add_step_errors(guesses, &steps[i]);
	guesses->by[OP_AMOUNT_WALL].usable &= wall_differs(guesses);
	/* Otherwise two bad measures, whose errors cancel in these few steps, could beat a good
	 * one. */
	for_each_measure(i)
		guesses->error[i][i] *= 1 + SHYNESS_OF_MIXING / MAX(block->nr_steps, 1);
	add_other_errors(guesses, nr_earlier + 1);
	weights[OP_AMOUNT_WORK] = 1;
	for (int i = 0; i < MAX_EXCHANGES && exchange(guesses, weights); i++)
		;
}

struct op_blend op_blend_block(const struct op_block *block, const struct op_turn_step *steps,
			       unsigned int nr_earlier)
{
	double filled = block->filled.of[OP_AMOUNT_COUNT],
	       counted = block->seen.of[OP_AMOUNT_COUNT];
	double weights[OP_NR_MEASURES] = { 0 }, fitted = -1;
	struct guesses guesses = { 0 };
	struct op_blend blend = { 0 };

	if (filled <= 0 || block->filled.of[OP_AMOUNT_WORK] <= 0)
		return (struct op_blend){ .estimate = filled, .gain = 1 };
	for_each_measure(i)
		guesses.by[i] = guess_by(block, steps, i);
	choose_weights(&guesses, block, steps, nr_earlier, weights);

	for_each_measure(i) {
		const struct guess *guess = &guesses.by[i];

		blend.estimate += weights[i] * guess->estimate;
		blend.slopes[i] = weights[i] * guess->ratio;
		blend.hidden_variance += hidden_error(guess, weights[i]);
		blend.cost_doubt += weights[i] * guess->cost_doubt;
		fitted += weights[i] > 0;
	}
	blend.estimate = fmax(blend.estimate, counted);
	blend.timed =
		(weights[OP_AMOUNT_WORK] + weights[OP_AMOUNT_WALL]) * (blend.estimate - counted);
	blend.gain = blend.estimate / filled *
		     sqrt(1 + STEPS_PER_WEIGHT * fitted / MAX(block->nr_steps, 1));
	return blend;
}

double op_blend_residual(const struct op_blend *blend, const struct op_turn_step *step)
{
	double left = step->of[OP_AMOUNT_COUNT];

	for_each_measure(i)
		left -= blend->slopes[i] * step->of[i];
	return blend->gain * left;
}
