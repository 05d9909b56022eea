// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/series.h"

#include <math.h>

#define TURNS_PER_STRATUM 16

/* Across a gap this long, the turns on either side say little about what happened. */
#define BRIDGE_ROUNDS 8
#define MIN_BRIDGE_NS (50 * OP_NS_PER_MS)

/* A cost measured once, in a tight loop, holds in a real program to within about this part. */
#define OVERHEAD_DOUBT 0.3

/*
 * A program in step with the rotation looks steady across gaps of the usual length, and changes
 * across the others by this many times more. Its error then exceeds even what those steps suggest.
 */
#define RESONANCE_RATIO 6
#define RESONANCE_MIN_STEPS 8
#define RESONANCE_VARIANCE 4

/* As for a random walk. */
#define DRIFT_CANCELLED (5.0 / 6)

enum gap_kind {
	USUAL,
	UNUSUAL
};

void op_series_init(struct op_series *series, uint64_t interval_ns, unsigned int nr_sets)
{
	*series =
		(struct op_series){ .interval_ns = interval_ns, .round_ns = interval_ns * nr_sets };
	op_strata_init(&series->strata);
}

void op_series_clear(struct op_series *series)
{
	op_strata_clear(&series->strata);
}

static void number_turn(struct op_series *series, const struct op_stored_slice *slice)
{
	bool continues = series->turn_number && slice->start == series->turn_end &&
			 slice->start - series->turn_start < series->interval_ns / 10 * 9;

	series->turn_end = slice->end;
	if (continues)
		return;
	series->turn_number++;
	series->turn_start = slice->start;
}

/* The usual length is the running majority, by Boyer and Moore's vote. */
static enum gap_kind classify_gap(struct op_series *series, double gap_ns)
{
	if (!series->usual_votes)
		series->usual_gap_ns = gap_ns;

	bool usual = fabs(gap_ns - series->usual_gap_ns) < (double)series->interval_ns / 2;

	series->usual_votes += usual ? 1 : -1;
	return usual ? USUAL : UNUSUAL;
}

static void add_product(struct op_steps *steps, double count, double work, double other_count,
			double other_work)
{
	steps->number++;
	steps->counts += count * other_count;
	steps->mixed += count * other_work + other_count * work;
	steps->works += work * other_work;
}

/* Neighbouring turns differ by about as much as a turn differs from the gap beside it. */
static void add_step(struct op_series *series, const struct op_turn *a, const struct op_turn *b)
{
	struct op_steps *steps = &series->steps[classify_gap(series, b->gap_before_ns)];
	double gap = b->gap_before_ns, wall = (a->wall_ns + b->wall_ns) / 2;
	double factor = sqrt(gap * (gap + wall) / 2) / (wall * wall);
	double count = factor * (a->count * b->wall_ns - b->count * a->wall_ns);
	double work = factor * (a->work_ns * b->wall_ns - b->work_ns * a->wall_ns);

	add_product(steps, count, work, count, work);
	add_product(&series->neighbours, count, work, series->last_count_step,
		    series->last_work_step);
	series->last_count_step = count;
	series->last_work_step = work;
	series->scaled.variance_squares += count * count * count * count;
}

static bool is_long(const struct op_series *series, double gap_ns)
{
	return gap_ns > (double)MAX(BRIDGE_ROUNDS * series->round_ns, MIN_BRIDGE_NS);
}

static void fill_gap(struct op_series *series, struct op_turn *a, struct op_turn *b)
{
	double weight = b->gap_before_ns / (a->wall_ns + b->wall_ns);

	a->weight += weight;
	b->weight += weight;
	add_step(series, a, b);
	if (is_long(series, b->gap_before_ns))
		series->scaled.bridged += weight * (a->count + b->count);
}

static void close_window(struct op_series *series)
{
	op_strata_add(&series->strata, &series->window);
	series->window.counted = series->window.estimate = 0;
}

static void settle(struct op_series *series, const struct op_turn *turn)
{
	series->filled.count += turn->weight * turn->count;
	series->filled.work_ns += turn->weight * turn->work_ns;
	series->filled.overhead_ns += turn->weight * turn->overhead_ns;
	series->scaled.turns += turn->work_ns > 0;

	if (turn->number / TURNS_PER_STRATUM != series->window.last_turn / TURNS_PER_STRATUM)
		close_window(series);
	series->window.last_turn = turn->number;
	series->window.counted += turn->count;
	series->window.estimate += turn->weight * turn->count;
}

/* Before the first turn or after the last. If this fails, the time joins the nearest gap. */
static bool fill_edge(const struct op_series *series, struct op_turn *turn, double gap_ns)
{
	if (turn->wall_ns < (double)series->interval_ns / 2 || is_long(series, gap_ns))
		return false;
	turn->weight += gap_ns / turn->wall_ns;
	return true;
}

static void close_turn(struct op_series *series)
{
	struct op_turn *turn = &series->current;

	if (series->previous.number) {
		fill_gap(series, &series->previous, turn);
		settle(series, &series->previous);
	} else if (!fill_edge(series, turn, turn->gap_before_ns)) {
		series->gap_ns += turn->gap_before_ns;
	}
	series->previous = *turn;
}

static void add_to_turn(struct op_series *series, const struct op_reading *reading, double wall_ns,
			double overhead_part)
{
	struct op_turn *turn = &series->current;

	if (turn->number != series->turn_number) {
		if (turn->number)
			close_turn(series);
		*turn = (struct op_turn){ .number = series->turn_number,
					  .gap_before_ns = series->gap_ns,
					  .weight = 1 };
		series->gap_ns = 0;
	}
	turn->count += (double)reading->count;
	turn->work_ns += (double)reading->running_ns * (1 - overhead_part);
	turn->overhead_ns += (double)reading->running_ns * overhead_part;
	turn->wall_ns += wall_ns;
	series->scaled.counted += reading->count;
	series->scaled.overhead_ns += (double)reading->running_ns * overhead_part;
}

void op_series_add(struct op_series *series, const struct op_stored_slice *slice,
		   const struct op_reading *reading, double overhead_ns)
{
	double ns = (double)slice->ns, wall_ns = (double)(slice->end - slice->start), seen_ns = 0;

	if (reading) {
		double running_ns = fmin((double)reading->running_ns, ns);

		number_turn(series, slice);
		seen_ns = ns ? wall_ns * running_ns / ns : wall_ns;
		if (seen_ns || reading->count)
			add_to_turn(series, reading, fmax(seen_ns, 1), ns ? overhead_ns / ns : 0);
		series->scaled.running_ns += running_ns;
	}
	series->gap_ns += wall_ns - seen_ns;
	series->overhead_ns += overhead_ns;
	series->scaled.ns += ns;
	series->scaled.slices++;
}

static void close_last_turn(struct op_series *series)
{
	struct op_turn *last = &series->current;

	if (!fill_edge(series, last, series->gap_ns))
		last->gap_before_ns += series->gap_ns;
	if (series->previous.number)
		close_turn(series);
	else
		last->weight += last->gap_before_ns / last->wall_ns;
	settle(series, last);
	close_window(series);
}

/* With the overhead taken to be @factor times what was measured. */
static double correction(const struct op_series *series, double factor)
{
	const struct op_turn *filled = &series->filled;
	double work_ns = filled->work_ns + (1 - factor) * filled->overhead_ns;
	double all_work_ns = series->scaled.ns - factor * series->overhead_ns;

	return fmax(all_work_ns, series->scaled.ns / 100) / fmax(work_ns, filled->work_ns / 4);
}

static double products(const struct op_steps *steps, double rate)
{
	return steps->counts - rate * steps->mixed + rate * rate * steps->works;
}

/*
 * Steps come from noise, which the next step takes back, and from drift, which it does not. Filling
 * a gap from both sides cancels most of the drift.
 */
static double without_drift(const struct op_series *series, double squares, double rate)
{
	double drift = squares + 2 * products(&series->neighbours, rate);

	return squares - DRIFT_CANCELLED * CLAMP(drift, 0, squares);
}

static void find_variance(struct op_series *series)
{
	const struct op_steps *usual = &series->steps[USUAL], *unusual = &series->steps[UNUSUAL];
	double rate = series->filled.count / series->filled.work_ns;
	double within = fmax(products(usual, rate), 0), across = fmax(products(unusual, rate), 0);
	double counts = usual->counts + unusual->counts;
	struct op_scaled *scaled = &series->scaled;

	scaled->variance = without_drift(series, within + across, rate);
	if (unusual->number >= RESONANCE_MIN_STEPS &&
	    across / unusual->number > RESONANCE_RATIO * within / usual->number) {
		scaled->variance =
			RESONANCE_VARIANCE * across / unusual->number * (double)scaled->turns;
		scaled->resonant = scaled->estimate;
	}
	scaled->variance *= series->correction * series->correction;
	if (counts)
		scaled->variance_squares *= pow(scaled->variance / counts, 2);
}

static void scale(struct op_series *series)
{
	struct op_scaled *scaled = &series->scaled;
	double filled = series->filled.count;

	series->correction = correction(series, 1);
	if (filled * series->correction < (double)scaled->counted)
		series->correction = (double)scaled->counted / filled;
	scaled->estimate = filled * series->correction;
	scaled->overhead_doubt =
		filled * fmax(fabs(correction(series, 1 + OVERHEAD_DOUBT) - series->correction),
			      fabs(correction(series, 1 - OVERHEAD_DOUBT) - series->correction));
	scaled->top_rate = scaled->estimate / scaled->ns;
	find_variance(series);
}

static void add_scaled(struct op_scaled *sum, const struct op_scaled *part)
{
	sum->counted += part->counted;
	sum->slices += part->slices;
	sum->turns += part->turns;
	sum->estimate += part->estimate;
	sum->variance += part->variance;
	sum->variance_squares += part->variance_squares;
	sum->ns += part->ns;
	sum->running_ns += part->running_ns;
	sum->overhead_ns += part->overhead_ns;
	sum->overhead_doubt += part->overhead_doubt;
	sum->bridged += part->bridged;
	sum->resonant += part->resonant;
	sum->blind_ns += part->blind_ns;
	sum->top_rate = fmax(sum->top_rate, part->top_rate);
}

void op_series_finish(struct op_series *series, struct op_scaled *sum)
{
	struct op_scaled *scaled = &series->scaled;

	if (series->current.number)
		close_last_turn(series);
	if (scaled->running_ns && scaled->running_ns < scaled->ns) {
		scale(series);
	} else {
		scaled->estimate = (double)scaled->counted;
		scaled->blind_ns = scaled->ns - scaled->running_ns;
		scaled->variance_squares = scaled->bridged = 0;
	}
	add_scaled(sum, scaled);
	series->turn_number = 0;
}

double op_series_replay(struct op_series *series, const struct op_stored_slice *slice)
{
	number_turn(series, slice);
	if (!series->correction)
		return 1;
	return series->correction * op_strata_scale(&series->strata, series->turn_number);
}
