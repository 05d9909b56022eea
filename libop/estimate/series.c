// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/series.h"

#include <math.h>

/* Enough to choose the weights of a blend, and few enough to follow a program's phases. */
#define STEPS_PER_BLOCK 24
/* A stratum has at most this part of the turns before it, so an edge inside it matters little. */
#define STRATUM_PART 64
/* Of a slice. The cost of hits is only roughly known, and too much does more harm than too little.
 */
#define MAX_COST 0.95
#define MAX_COST_OF_HITS 0.5

/* An event that ran for less of a slice tells no rate. */
#define MIN_RUNNING 0.01

/* Across a gap this long, the turns on either side say little about what happened. */
#define BRIDGE_ROUNDS 8
#define MIN_BRIDGE_NS (50 * OP_NS_PER_MS)

/*
 * A program in step with the rotation looks steady across gaps of the usual length, and changes
 * across the others by this many times more. Its error then exceeds even what those steps suggest.
 */
#define RESONANCE_RATIO 3
#define RESONANCE_MIN_STEPS 7
#define RESONANCE_VARIANCE 4

/* As for a random walk. */
#define DRIFT_CANCELLED (5.0 / 6)
/* Noise alone shows this much drift, as a part of the steps, over the root of their number. */
#define DRIFT_BY_CHANCE 2

/* In an excerpt with no more turns than this, noise passes for drift too often. */
#define TURNS_TO_TELL_DRIFT 16

/* At most: between two sets, a program is mostly busy with our interrupts. */
#define WORK_IN_SWITCHES 0.5

/* Without rotation, only to tell when others took the counters. */
#define STEADY_TURN_NS OP_NS_PER_MS

/* So that the usual gap can change within a few turns. */
#define MAX_VOTES 4

void op_series_init(struct op_series *series, uint64_t interval_ns, unsigned int nr_sets)
{
	*series = (struct op_series){ .interval_ns = interval_ns
							     ?: nr_sets > 1 ? 0
									    : STEADY_TURN_NS,
				      .nr_sets = nr_sets };
	series->steps = g_array_new(false, false, sizeof(struct op_turn_step));
	series->filled_strata = g_array_new(false, false, sizeof(struct op_stratum));
	op_strata_init(&series->strata);
}

void op_series_clear(struct op_series *series)
{
	g_array_unref(series->steps);
	g_array_unref(series->filled_strata);
	op_strata_clear(&series->strata);
}

static double wall_of(const struct op_amounts *amounts)
{
	return amounts->of[OP_AMOUNT_WALL];
}

static double turns_of(const struct op_amounts *amounts)
{
	return amounts->of[OP_AMOUNT_TURNS];
}

static void number_turn(struct op_series *series, const struct op_stored_slice *slice)
{
	bool continues =
		series->turn_number && slice->start == series->turn_end && !series->turn_is_over;

	if (!continues) {
		series->turn_number++;
		series->turn_start = slice->start;
	}
	series->turn_end = slice->end;
	series->turn_is_over = series->interval_ns ? slice->end - series->turn_start >=
							     series->interval_ns / 10 * 9
						   : slice->gauges.turns;
}

static bool is_long(const struct op_series *series, const struct op_amounts *gap)
{
	return turns_of(gap) > BRIDGE_ROUNDS * series->nr_sets &&
	       gap->of[OP_AMOUNT_ELAPSED] > MIN_BRIDGE_NS;
}

/* The usual length is the running majority, by Boyer and Moore's vote. Long gaps are no
 * evidence of resonance, and so count as usual. */
static enum op_turn_step_kind classify_gap(struct op_series *series, const struct op_amounts *gap)
{
	if (is_long(series, gap))
		return OP_STEP_USUAL;
	if (!series->usual_votes)
		series->usual_gap = turns_of(gap);

	bool usual = fabs(turns_of(gap) - series->usual_gap) < 0.5;

	series->usual_votes =
		usual ? fmin(series->usual_votes + 1, MAX_VOTES) : series->usual_votes - 1;
	return usual ? OP_STEP_USUAL : OP_STEP_UNUSUAL;
}

static void keep_step(struct op_series *series, enum op_turn_step_kind kind, uint32_t key,
		      const struct op_amounts *size)
{
	struct op_turn_step step = { .kind = kind, .key = key };
	bool is_flat = true;

	for (int i = 0; i <= OP_AMOUNT_COUNT; i++) {
		step.of[i] = (float)size->of[i];
		is_flat &= fabs(size->of[i]) < 1e-6;
	}
	/* These tell nothing, so a block lasts through any sleep. */
	if (is_flat)
		return;
	g_array_append_val(series->steps, step);
	series->open.nr_steps++;
}

/* Neighbouring turns differ by about as much as a turn differs from the gap beside it. */
static void add_step(struct op_series *series, const struct op_turn *a, const struct op_turn *b)
{
	double gap = wall_of(&b->gap_before), wall = (wall_of(&a->seen) + wall_of(&b->seen)) / 2;
	/* A turn of random length also cuts a periodic program at random. */
	double cuts = series->interval_ns ? 0 : gap * wall / 2;
	double leverage = gap * (gap + wall) / 2 + cuts, factor = sqrt(leverage) / (wall * wall);
	enum op_turn_step_kind kind = classify_gap(series, &b->gap_before);
	struct op_amounts size = { 0 };

	op_amounts_add(&size, factor * wall_of(&b->seen), &a->seen);
	op_amounts_add(&size, -factor * wall_of(&a->seen), &b->seen);
	keep_step(series, kind, b->key, &size);
	series->residuals[kind].leverage += leverage;
}

/* Gives @turn its @part of a @gap, and adds what it fills that with to @filled. */
static void fill(struct op_turn *turn, double part, const struct op_amounts *gap,
		 struct op_amounts *filled)
{
	double weight = part * wall_of(gap) / wall_of(&turn->seen);

	turn->weight += weight;
	op_amounts_add(&turn->gaps, part, gap);
	op_amounts_add(filled, weight, &turn->seen);
}

static void fill_gap(struct op_series *series, struct op_turn *a, struct op_turn *b)
{
	double part = wall_of(&a->seen) / (wall_of(&a->seen) + wall_of(&b->seen));
	struct op_amounts filled = { 0 };

	fill(a, part, &b->gap_before, &filled);
	fill(b, 1 - part, &b->gap_before, &filled);
	op_block_add_gap(&series->open, &b->gap_before, &filled);
	add_step(series, a, b);
	if (is_long(series, &b->gap_before))
		series->scaled.bridged += filled.of[OP_AMOUNT_COUNT];
}

/* Before the first turn or after the last, where programs and excerpts have bursts. */
static void fill_edge(struct op_series *series, struct op_turn *turn, const struct op_amounts *gap,
		      bool may_burst)
{
	struct op_amounts filled = { 0 };

	fill(turn, 1, gap, &filled);
	op_block_add_gap(&series->open, gap, &filled);
	if (may_burst)
		keep_step(series, OP_STEP_EDGE, ~turn->key, &filled);
}

/* If not, the edge joins the nearest gap. */
static bool can_fill_edge(const struct op_series *series, const struct op_turn *turn,
			  const struct op_amounts *gap)
{
	return turns_of(&turn->seen) >= 0.5 && !is_long(series, gap);
}

static void add_residual(struct op_series *series, const struct op_turn_step *step, double residual)
{
	enum op_turn_step_kind kind = step->kind;

	op_trail_add(&series->scaled.trail, step->key, residual);
	series->residuals[kind].squares += residual * residual;
	series->residuals[kind].fourth_powers += pow(residual, 4);
	if (kind == OP_STEP_EDGE)
		return;
	series->neighbours += residual * series->last_residual;
	series->last_residual = residual;
}

/* The blend corrects all of the held block's filling alike. */
static void correct_strata(struct op_series *series, double estimate)
{
	const struct op_block *block = &series->held;
	double counted = block->seen.of[OP_AMOUNT_COUNT];
	double filling = block->filled.of[OP_AMOUNT_COUNT] - counted;

	for (unsigned int i = 0; i < block->nr_strata; i++) {
		struct op_stratum one = g_array_index(series->filled_strata, struct op_stratum, i);
		double part = filling > 0 ? (one.estimate - one.counted) / filling
					  : one.counted / fmax(counted, 1);

		one.estimate = one.counted + part * (estimate - counted);
		op_strata_add(&series->strata, &one);
	}
	g_array_remove_range(series->filled_strata, 0, block->nr_strata);
}

static void close_held_block(struct op_series *series)
{
	const struct op_block *block = &series->held;
	const struct op_turn_step *steps = (void *)series->steps->data;
	struct op_blend blend = op_blend_block(block, steps, series->nr_blocks++);

	for (unsigned int i = 0; i < block->nr_steps; i++)
		add_residual(series, &steps[i], op_blend_residual(&blend, &steps[i]));
	series->scaled.hidden_variance += blend.hidden_variance;
	series->scaled.estimate += blend.estimate;
	series->scaled.cost_doubt += blend.cost_doubt;
	series->timed += blend.timed;
	series->paced += blend.estimate - block->seen.of[OP_AMOUNT_COUNT] - blend.timed;
	correct_strata(series, blend.estimate);
	g_array_remove_range(series->steps, 0, block->nr_steps);
}

/* Turns of one length weigh alike. Among turns of random lengths, a short one stands for more. */
static void add_to_stratum(struct op_series *series, const struct op_turn *turn)
{
	GArray *list = series->filled_strata;

	if (!series->open.nr_strata ||
	    (!series->interval_ns && turn->number > series->stratum_end)) {
		g_array_append_vals(list, &(struct op_stratum){ 0 }, 1);
		series->open.nr_strata++;
		series->stratum_end = turn->number + turn->number / STRATUM_PART;
	}

	struct op_stratum *last = &g_array_index(list, struct op_stratum, list->len - 1);

	last->last_turn = turn->number;
	last->counted += turn->seen.of[OP_AMOUNT_COUNT];
	last->estimate += turn->weight * turn->seen.of[OP_AMOUNT_COUNT];
}

static void settle(struct op_series *series, const struct op_turn *turn)
{
	struct op_block *block = &series->open;

	add_to_stratum(series, turn);
	op_amounts_add(&block->seen, 1, &turn->seen);
	op_amounts_add(&block->filled, turn->weight, &turn->seen);
	op_amounts_add(&block->all, 1, &turn->seen);
	op_amounts_add(&block->all, 1, &turn->gaps);
	series->scaled.schedule += turn->key;
	series->scaled.turns += turn->seen.of[OP_AMOUNT_WORK] > 0;

	if (block->nr_steps < STEPS_PER_BLOCK)
		return;
	if (series->held.nr_steps)
		close_held_block(series);
	series->held = *block;
	*block = (struct op_block){ 0 };
}

static void close_turn(struct op_series *series)
{
	struct op_turn *turn = &series->current;

	if (series->previous.number) {
		fill_gap(series, &series->previous, turn);
		settle(series, &series->previous);
	} else if (can_fill_edge(series, turn, &turn->gap_before)) {
		fill_edge(series, turn, &turn->gap_before, true);
	} else {
		op_amounts_add(&series->gap, 1, &turn->gap_before);
	}
	series->previous = *turn;
}

static void add_to_turn(struct op_series *series, const struct op_amounts *seen)
{
	struct op_turn *turn = &series->current;

	if (turn->number != series->turn_number) {
		if (turn->number)
			close_turn(series);
		*turn = (struct op_turn){ .number = series->turn_number,
					  .key = op_trail_key(series->turn_start),
					  .gap_before = series->gap,
					  .weight = 1 };
		series->gap = (struct op_amounts){ 0 };
	}
	op_amounts_add(&turn->seen, 1, seen);
	op_amounts_add(&series->gap, -1, seen);
	series->gap.of[OP_AMOUNT_COUNT] = 0;
}

/* What an event that ran for @running_ns saw of @all the slice. */
static struct op_amounts seen_of(const struct op_stored_slice *slice, const struct op_amounts *all,
				 double running_ns, bool for_clock)
{
	const struct op_gauges *gauges = &slice->gauges;
	struct op_amounts seen = { 0 };

	op_amounts_add(&seen, slice->ns ? running_ns / (double)slice->ns : 1, all);
	for (int i = 0; gauges->set_ns && !for_clock && i < OP_NR_PACES; i++)
		seen.of[OP_AMOUNT_PACE + i] =
			(double)gauges->set_paces[i] * running_ns / (double)gauges->set_ns;
	return seen;
}

static void add_switch(struct op_series *series, const struct op_stored_slice *slice,
		       const struct op_amounts *all)
{
	const struct op_gauges *gauges = &slice->gauges;

	series->between_sets_ns += (double)gauges->between_sets_ns;
	for (int i = 0; gauges->set_ns && i < OP_NR_PACES; i++) {
		series->paces += all->of[OP_AMOUNT_PACE + i];
		series->paces_in_switches +=
			fabs((double)gauges->paces[i] - (double)gauges->set_paces[i]);
	}
}

static void add_reading(struct op_series *series, const struct op_stored_slice *slice,
			const struct op_amounts *all, const struct op_reading *reading,
			bool for_clock)
{
	double running_ns = (double)MIN(reading->running_ns, slice->ns),
	       count = (double)reading->count;
	struct op_amounts seen = seen_of(slice, all, running_ns, for_clock);

	number_turn(series, slice);
	add_switch(series, slice, all);
	series->scaled.counted += reading->count;
	series->scaled.running_ns += running_ns;
	if (running_ns < MIN_RUNNING * (double)slice->ns || !wall_of(&seen)) {
		series->unscaled += count;
		return;
	}
	seen.of[OP_AMOUNT_COUNT] = count;
	add_to_turn(series, &seen);
	if (slice->throttled)
		series->scaled.throttled += count * (wall_of(all) / wall_of(&seen) - 1);
}

/* A clock goes on while measuring holds the program up, so time is all that matters to it. */
static struct op_amounts amounts_of(const struct op_stored_slice *slice, uint64_t interval_ns,
				    bool for_clock)
{
	const struct op_gauges *gauges = for_clock ? &(struct op_gauges){ 0 } : &slice->gauges;
	double ns = (double)slice->ns, elapsed_ns = (double)(slice->end - slice->start);
	double cost_ns =
		(double)gauges->traps_ns + fmin((double)gauges->hits_ns, MAX_COST_OF_HITS * ns);
	double cost = fmin(cost_ns, MAX_COST * ns);
	struct op_amounts all = { {
		[OP_AMOUNT_WORK] = ns - cost,
		/* Threads pay at the same time; and what sleeps between its bursts pays little. */
		[OP_AMOUNT_WALL] = elapsed_ns - cost * elapsed_ns / fmax(fmax(ns, elapsed_ns), 1),
		[OP_AMOUNT_ELAPSED] = elapsed_ns,
		[OP_AMOUNT_TURNS] = interval_ns ? elapsed_ns / (double)interval_ns
						: (double)slice->gauges.turns,
		[OP_AMOUNT_TRAP_DOUBT] = (double)gauges->trap_doubt_ns,
		[OP_AMOUNT_HITS] = (double)gauges->hits_ns,
	} };

	for (int i = 0; i < OP_NR_PACES; i++)
		all.of[OP_AMOUNT_PACE + i] = (double)gauges->paces[i];
	return all;
}

void op_series_add(struct op_series *series, const struct op_event_list *events,
		   const struct op_stored_slice *slice)
{
	if (!events->length)
		return;

	const struct op_amounts amounts[] = { amounts_of(slice, series->interval_ns, false),
					      amounts_of(slice, series->interval_ns, true) };
	const struct op_reading *reading = slice->readings;

	for (unsigned int i = 0; i < events->length; i++, series++) {
		const struct op_amounts *all = &amounts[events->at[i].clock];

		if (slice->active & OP_BIT(i))
			add_reading(series, slice, all, reading++, events->at[i].clock);
		op_amounts_add(&series->gap, 1, all);
		series->scaled.ns += (double)slice->ns;
		series->scaled.slices++;
	}
}

static void close_last_turn(struct op_series *series)
{
	struct op_turn *last = &series->current;

	if (can_fill_edge(series, last, &series->gap))
		fill_edge(series, last, &series->gap, series->is_excerpt);
	else
		op_amounts_add(&last->gap_before, 1, &series->gap);

	if (series->previous.number)
		close_turn(series);
	else
		fill_edge(series, last, &last->gap_before, false);
	settle(series, last);
	op_block_merge(&series->held, &series->open);
	close_held_block(series);
}

/*
 * Steps come from noise, which the next step takes back, and from drift, which it does not. Filling
 * a gap from both sides cancels most of the drift. Among few turns, noise passes for drift.
 */
static double without_drift(const struct op_series *series, double squares)
{
	double drift = CLAMP(squares + 2 * series->neighbours, 0, squares);
	double chance = DRIFT_BY_CHANCE * squares / sqrt((double)series->scaled.turns);

	if (drift <= chance)
		return squares;
	drift = fmin(drift, 2 * (drift - chance));
	if (series->is_excerpt)
		drift *= fmax(1 - TURNS_TO_TELL_DRIFT / (double)series->scaled.turns, 0);
	return squares - DRIFT_CANCELLED * drift;
}

/* One burst that happens to meet an unusual gap is no resonance: many must step alike. */
static bool resonates(const struct op_residuals *usual, const struct op_residuals *unusual)
{
	return unusual->squares * unusual->squares > RESONANCE_MIN_STEPS * unusual->fourth_powers &&
	       unusual->squares * usual->leverage >
		       RESONANCE_RATIO * usual->squares * unusual->leverage;
}

static void find_variance(struct op_series *series)
{
	const struct op_residuals *usual = &series->residuals[OP_STEP_USUAL];
	const struct op_residuals *unusual = &series->residuals[OP_STEP_UNUSUAL];
	double squares = usual->squares + unusual->squares;
	struct op_scaled *scaled = &series->scaled;

	if (resonates(usual, unusual)) {
		scaled->variance = RESONANCE_VARIANCE * unusual->squares *
				   (1 + usual->leverage / unusual->leverage);
		scaled->resonant = scaled->estimate;
	} else {
		scaled->variance = without_drift(series, squares);
	}
	scaled->variance += series->residuals[OP_STEP_EDGE].squares + scaled->hidden_variance;
	if (squares)
		scaled->variance_squares = (usual->fourth_powers + unusual->fourth_powers) *
					   pow(scaled->variance / squares, 2);
}

/* No turn sees what the program does between two sets, while our interrupts disturb it. */
static double switch_doubt(const struct op_series *series)
{
	return series->timed * fmin(series->between_sets_ns / series->scaled.running_ns, 1) *
		       WORK_IN_SWITCHES +
	       series->paced * fmin(series->paces_in_switches / fmax(series->paces, 1), 1);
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
	sum->switch_doubt += part->switch_doubt;
	sum->cost_doubt += part->cost_doubt;
	sum->throttled += part->throttled;
	sum->bridged += part->bridged;
	sum->resonant += part->resonant;
	sum->blind_ns += part->blind_ns;
	sum->cut_in += part->cut_in;
	sum->cut_out += part->cut_out;
	sum->hidden_variance += part->hidden_variance;
	sum->schedule += part->schedule;
	op_trail_merge(&sum->trail, &part->trail);
	sum->top_rate = fmax(sum->top_rate, part->top_rate);
}

void op_series_finish(struct op_series *series, struct op_scaled *sum)
{
	struct op_scaled *scaled = &series->scaled;

	if (series->current.number)
		close_last_turn(series);

	series->is_scaled = scaled->turns && scaled->running_ns < scaled->ns;
	if (series->is_scaled) {
		scaled->estimate += series->unscaled;
		scaled->top_rate = scaled->estimate / scaled->ns;
		scaled->switch_doubt = switch_doubt(series);
		find_variance(series);
	} else {
		scaled->estimate = (double)scaled->counted;
		if (scaled->running_ns < scaled->ns) {
			scaled->blind_ns = scaled->ns;
			scaled->running_ns = 0;
		}
		scaled->bridged = scaled->cost_doubt = 0;
	}
	op_scaled_add(sum, scaled);
	series->turn_number = 0;
}

double op_series_replay(struct op_series *series, const struct op_stored_slice *slice)
{
	number_turn(series, slice);
	return series->is_scaled ? op_strata_scale(&series->strata, series->turn_number) : 1;
}
