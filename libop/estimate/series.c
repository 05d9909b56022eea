// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/series.h"

#include <math.h>

#define TURNS_PER_STRATUM 16
#define MAX_OVERHEAD 0.98

/* An event that ran for less of a slice tells no rate. */
#define MIN_RUNNING 0.01

/* Across a gap this long, the turns on either side say little about what happened. */
#define BRIDGE_ROUNDS 8
#define MIN_BRIDGE_NS (50 * OP_NS_PER_MS)

/* A cost measured once, in a tight loop, holds in a real program to within about this part. */
#define OVERHEAD_DOUBT 0.3

/*
 * A program in step with the rotation looks steady across gaps of the usual length, and changes
 * across the others by this many times more. Its error then exceeds even what those steps suggest.
 */
#define RESONANCE_RATIO 3
#define RESONANCE_MIN_STEPS 7
#define RESONANCE_VARIANCE 4

/* As for a random walk. */
#define DRIFT_CANCELLED (5.0 / 6)

/* In an excerpt with no more turns than this, noise passes for drift too often. */
#define TURNS_TO_TELL_DRIFT 16

/* So that the usual gap can change within a few turns. */
#define MAX_VOTES 4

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

static bool is_long(const struct op_series *series, double gap_ns)
{
	return gap_ns > (double)MAX(BRIDGE_ROUNDS * series->round_ns, MIN_BRIDGE_NS);
}

/* The usual length is the running majority, by Boyer and Moore's vote. Long gaps are no
 * evidence of resonance, and so count as usual. */
static enum gap_kind classify_gap(struct op_series *series, double gap_ns)
{
	if (is_long(series, gap_ns))
		return USUAL;
	if (!series->usual_votes)
		series->usual_gap_ns = gap_ns;

	bool usual = fabs(gap_ns - series->usual_gap_ns) < (double)series->interval_ns / 2;

	series->usual_votes =
		usual ? fmin(series->usual_votes + 1, MAX_VOTES) : series->usual_votes - 1;
	return usual ? USUAL : UNUSUAL;
}

static void add_product(struct op_steps *steps, double count, double work, double other_count,
			double other_work)
{
	steps->counts += count * other_count;
	steps->mixed += count * other_work + other_count * work;
	steps->works += work * other_work;
}

/* Neighbouring turns differ by about as much as a turn differs from the gap beside it. */
static void add_step(struct op_series *series, const struct op_turn *a, const struct op_turn *b)
{
	struct op_gaps *gaps = &series->gaps[classify_gap(series, b->gap_before_ns)];
	double gap = b->gap_before_ns, wall = (a->wall_ns + b->wall_ns) / 2;
	double leverage = gap * (gap + wall) / 2, factor = sqrt(leverage) / (wall * wall);
	double count = factor * (a->count * b->wall_ns - b->count * a->wall_ns);
	double work = factor * (a->work_ns * b->wall_ns - b->work_ns * a->wall_ns);

	add_product(&gaps->squares, count, work, count, work);
	add_product(&series->neighbours, count, work, series->last_count_step,
		    series->last_work_step);
	series->last_count_step = count;
	series->last_work_step = work;
	gaps->fourth_powers += count * count * count * count;
	gaps->leverage += leverage;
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
	} else if (fill_edge(series, turn, turn->gap_before_ns)) {
		series->first = *turn;
	} else {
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
	series->scaled.overhead_ns += (double)reading->running_ns * overhead_part;
}

void op_series_add(struct op_series *series, const struct op_stored_slice *slice,
		   const struct op_reading *reading, double overhead_ns)
{
	double ns = (double)slice->ns, wall_ns = (double)(slice->end - slice->start), seen_ns = 0;

	if (reading) {
		double running_ns = fmin((double)reading->running_ns, ns);

		number_turn(series, slice);
		if (running_ns >= MIN_RUNNING * ns)
			seen_ns = ns ? wall_ns * running_ns / ns : wall_ns;
		if (seen_ns)
			add_to_turn(series, reading, seen_ns, ns ? overhead_ns / ns : 0);
		else
			series->unscaled += (double)reading->count;
		if (slice->throttled && seen_ns)
			series->scaled.throttled +=
				(double)reading->count * (wall_ns / seen_ns - 1);
		series->scaled.counted += reading->count;
		series->scaled.running_ns += running_ns;
	}
	series->gap_ns += wall_ns - seen_ns;
	series->overhead_ns += overhead_ns;
	series->scaled.ns += ns;
	series->scaled.slices++;
}

/* The time for which traps and sampling interrupts held the program up. */
static double overhead_of(const struct op_event_list *events, const struct op_stored_slice *slice)
{
	const struct op_reading *reading = slice->readings;
	double ns = 0;

	op_for_each_bit(event, slice->active)
		ns += (double)reading++->count * op_event_cost_ns(&events->at[event]);
	return fmin(ns, MAX_OVERHEAD * (double)slice->ns);
}

void op_series_add_all(struct op_series *series, const struct op_event_list *events,
		       const struct op_stored_slice *slice)
{
	const struct op_reading *reading = slice->readings;
	double overhead_ns = overhead_of(events, slice);

	/* A clock goes on while the program is held up. */
	for (unsigned int i = 0; i < events->length; i++)
		op_series_add(&series[i], slice, slice->active & OP_BIT(i) ? reading++ : NULL,
			      events->at[i].clock ? 0 : overhead_ns);
}

static void close_last_turn(struct op_series *series)
{
	struct op_turn *last = &series->current;

	if (fill_edge(series, last, series->gap_ns))
		series->end_gap_ns = series->gap_ns;
	else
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

	if (series->is_excerpt)
		drift = fmin(drift, squares) *
			fmax(1 - TURNS_TO_TELL_DRIFT / (double)series->scaled.turns, 0);
	return squares - DRIFT_CANCELLED * CLAMP(drift, 0, squares);
}

/* One burst that happens to meet an unusual gap is no resonance: many must step alike. */
static bool resonates(const struct op_gaps *usual, const struct op_gaps *unusual, double rate)
{
	double counts = unusual->squares.counts;

	return counts * counts > RESONANCE_MIN_STEPS * unusual->fourth_powers &&
	       products(&unusual->squares, rate) * usual->leverage >
		       RESONANCE_RATIO * products(&usual->squares, rate) * unusual->leverage;
}

/* The time before the first turn, or after the last, has a neighbour on one side only. */
static double edge_variance(const struct op_turn *turn, double gap_ns, double rate)
{
	return pow((turn->count - rate * turn->work_ns) * gap_ns / turn->wall_ns, 2);
}

static void find_variance(struct op_series *series)
{
	const struct op_gaps *usual = &series->gaps[USUAL], *unusual = &series->gaps[UNUSUAL];
	double rate = series->filled.count / series->filled.work_ns;
	double within = fmax(products(&usual->squares, rate), 0);
	double across = fmax(products(&unusual->squares, rate), 0);
	double counts = usual->squares.counts + unusual->squares.counts;
	struct op_scaled *scaled = &series->scaled;

	if (resonates(usual, unusual, rate)) {
		scaled->variance =
			RESONANCE_VARIANCE * across * (1 + usual->leverage / unusual->leverage);
		scaled->resonant = scaled->estimate;
	} else {
		scaled->variance = without_drift(series, within + across, rate);
	}
	/* Programs start with bursts, and an excerpt may also end in one. */
	if (series->first.number)
		scaled->variance +=
			edge_variance(&series->first, series->first.gap_before_ns, rate);
	if (series->is_excerpt)
		scaled->variance += edge_variance(&series->current, series->end_gap_ns, rate);
	scaled->variance *= series->correction * series->correction;
	if (counts)
		scaled->variance_squares = (usual->fourth_powers + unusual->fourth_powers) *
					   pow(scaled->variance / counts, 2);
}

static void scale(struct op_series *series)
{
	struct op_scaled *scaled = &series->scaled;
	double filled = series->filled.count;

	series->correction = correction(series, 1);
	if (filled * series->correction < (double)scaled->counted - series->unscaled)
		series->correction = ((double)scaled->counted - series->unscaled) / filled;
	scaled->estimate = filled * series->correction + series->unscaled;
	scaled->overhead_doubt =
		filled * fmax(fabs(correction(series, 1 + OVERHEAD_DOUBT) - series->correction),
			      fabs(correction(series, 1 - OVERHEAD_DOUBT) - series->correction));
	scaled->top_rate = scaled->estimate / scaled->ns;
	find_variance(series);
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
	sum->overhead_ns += part->overhead_ns;
	sum->overhead_doubt += part->overhead_doubt;
	sum->throttled += part->throttled;
	sum->bridged += part->bridged;
	sum->resonant += part->resonant;
	sum->blind_ns += part->blind_ns;
	sum->cut_in += part->cut_in;
	sum->cut_out += part->cut_out;
	sum->top_rate = fmax(sum->top_rate, part->top_rate);
}

void op_series_finish(struct op_series *series, struct op_scaled *sum)
{
	struct op_scaled *scaled = &series->scaled;

	if (series->current.number)
		close_last_turn(series);
	if (series->filled.work_ns && scaled->running_ns < scaled->ns) {
		scale(series);
	} else {
		scaled->estimate = (double)scaled->counted;
		if (scaled->running_ns < scaled->ns) {
			scaled->blind_ns = scaled->ns;
			scaled->running_ns = 0;
		}
		scaled->bridged = 0;
	}
	op_scaled_add(sum, scaled);
	series->turn_number = 0;
}

double op_series_replay(struct op_series *series, const struct op_stored_slice *slice)
{
	number_turn(series, slice);
	if (!series->correction)
		return 1;
	return series->correction * op_strata_scale(&series->strata, series->turn_number);
}
