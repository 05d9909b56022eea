// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/total.h"

#include "libop/estimate/statistics.h"

#include <math.h>

/* With none seen, this many is the 97.5% bound on a Poisson count. */
#define POISSON_BOUND_OF_NONE 3.69

/* Below this, the differences between turns say too little about the time between them. */
#define FEW_TURNS 4

/* One burst may make all the variance, but the other turns still show that bursts are rare. */
#define LEAST_FREEDOM 5
#define TURNS_PER_FREEDOM 6

/* Throttles strike when an event is busiest, and their length is known only roughly. */
#define THROTTLE_DOUBT 0.5

#define NOTABLE_SHARE 0.05
#define TOO_UNCERTAIN 0.25

/* When this few gaps make up the variance, the event comes in bursts. */
#define BURSTY_FREEDOM 8
#define BURSTY_MARGIN 0.1
#define RARE_PER_TURN 10

/* Satterthwaite's degrees of freedom: how many gaps the variance really rests on. */
static double freedom_of(const struct op_scaled *scaled)
{
	double freedom = (double)scaled->turns - 1;

	if (!scaled->variance_squares)
		return freedom;
	return fmin(freedom, 3 * scaled->variance * scaled->variance / scaled->variance_squares);
}

static void set_interval(struct op_total *total, const struct op_scaled *scaled)
{
	struct op_figure *figure = &total->figure;
	double unseen = scaled->estimate - (double)scaled->counted;
	double scale = (scaled->ns - scaled->blind_ns) / scaled->running_ns;
	double turns = (double)scaled->turns;
	double freedom =
		fmin(turns - 1, LEAST_FREEDOM + turns / TURNS_PER_FREEDOM + freedom_of(scaled));
	double chance = op_student95(freedom) * sqrt(scaled->variance);
	double doubt = hypot(scaled->switch_doubt, hypot(scaled->cost_doubt, scaled->bridged));

	doubt = hypot(doubt, THROTTLE_DOUBT * scaled->throttled);
	if (scaled->turns < FEW_TURNS)
		doubt = hypot(doubt, op_student95((double)scaled->turns - 1) * unseen / 2);

	double margin = hypot(chance, doubt);

	total->spread = (struct op_spread){
		.variance = scaled->variance,
		.freedom = freedom_of(scaled),
		.doubt = doubt,
		.blind = scaled->blind_ns * scaled->top_rate,
		.turns = scaled->turns,
		.schedule = scaled->schedule,
	};
	figure->shape = op_trail_shape(&scaled->trail, scaled->schedule,
				       pow(chance / margin, 2) *
					       (1 - scaled->hidden_variance / scaled->variance),
				       freedom_of(scaled));
	figure->low = fmax(figure->estimate - margin, (double)scaled->counted);
	figure->high = figure->estimate + fmax(margin, POISSON_BOUND_OF_NONE * (scale - 1)) +
		       total->spread.blind;
	if (figure->estimate)
		total->shared_doubt = hypot(doubt, chance * scaled->resonant / figure->estimate) /
				      figure->estimate;
}

static void set_unattributed(struct op_total *total, const struct op_tally *sampled)
{
	const struct op_figure *figure = &total->figure;
	double rest = fmax(figure->estimate - sampled->sum, 0);
	double part = figure->estimate ? rest / figure->estimate : 0;

	total->unattributed = (struct op_figure){
		.measured = true,
		.exact = figure->exact,
		.estimate = rest,
		.low = part * figure->low,
		.high = part * figure->high,
	};
	if (sampled->sum > figure->estimate + 1)
		total->surplus = 1 - figure->estimate / sampled->sum;
	/* Tasks that each begin a period leave half of one unsampled. Others leave only noise. */
	if (sampled->early)
		total->early_doubt = fmin(2 * OP_EARLY_SAMPLES *
						  fmax(rest - sqrt(sampled->sampling_variance), 0) /
						  sampled->early,
					  1);
}

static void warn_of_time(struct op_total *total, const struct op_scaled *scaled)
{
	double notable = NOTABLE_SHARE * total->figure.estimate;

	if (scaled->blind_ns)
		op_warn(total->warnings,
			"on some CPUs or in some runs it never held a counter, so %.3g%% of the time is missing from the estimate; record for longer",
			100 * scaled->blind_ns / scaled->ns);
	if (scaled->bridged > notable)
		op_warn(total->warnings,
			"it went without a counter for long stretches, which the estimate can only guess at; --pin it, or measure fewer events");
	if (scaled->resonant > notable)
		op_warn(total->warnings,
			"the program repeats in step with the rotation, so the interval is widened; another --mux-interval would be more precise");
	if (scaled->cost_doubt > notable)
		op_warn(total->warnings,
			"measuring slowed the program by much, and more in some sets than in others, so the estimate rests on a rough correction; watch hot variables in a run of their own, or raise the counts");
}

/* Returns whether it did. */
static bool warn_of_chance(struct op_total *total, const struct op_scaled *scaled)
{
	const struct op_figure *figure = &total->figure;
	double margin = (figure->high - figure->low) / 2 / fmax(figure->estimate, 1);
	static const char remedy[] =
		"record for longer, or with a shorter --mux-interval or fewer events, or --pin it";

	if (scaled->turns < FEW_TURNS)
		op_warn(total->warnings, "too uncertain: it had fewer than %d turns; %s", FEW_TURNS,
			remedy);
	else if (margin > BURSTY_MARGIN && freedom_of(scaled) < BURSTY_FREEDOM)
		op_warn(total->warnings,
			"too uncertain: it comes in rare bursts, and others may have been missed altogether; %s",
			remedy);
	else if (margin > TOO_UNCERTAIN && scaled->counted)
		op_warn(total->warnings, "too uncertain: %s", remedy);
	else if (scaled->counted < RARE_PER_TURN * scaled->turns)
		op_warn(total->warnings,
			"rare: if it also comes in bursts, as at start-up, one between its turns is missed altogether; --pin it to be sure");
	else
		return false;
	return true;
}

static void warn_of_samples(struct op_total *total, const struct op_event *event)
{
	double unattributed = total->unattributed.estimate;

	if (event->kind != OP_EVENT_DEVICE && unattributed > 20 * total->sample_weight &&
	    unattributed > NOTABLE_SHARE * total->figure.estimate)
		op_warn(total->warnings,
			"no sample accounts for %.0f%% of it, so functions read low; the causes are lost samples, modes left out, and tasks that end within one period (lower its count)",
			100 * unattributed / total->figure.estimate);
}

/* A hypervisor that filters an event lets its counter run, and count nothing. */
static void doubt_silence(struct op_total *total)
{
	total->figure.exact = false;
	total->figure.open_ended = true;
	total->spread.freedom = 1;
	op_warn(total->warnings,
		"its counter ran but counted nothing: either it never happened, or a hypervisor hides it; see opcontrol --self-test");
}

void op_total_compute(struct op_total *total, const struct op_event *event,
		      const struct op_scaled *scaled, const struct op_tally *sampled)
{
	struct op_figure *figure = &total->figure;
	bool exact = scaled->slices && scaled->running_ns == scaled->ns;

	total->counted = scaled->counted;
	total->share = exact ? 1 : scaled->running_ns / fmax(scaled->ns, 1);
	figure->samples = sampled ? sampled->samples : 0;
	if (!exact && !scaled->running_ns) {
		op_warn(total->warnings,
			"not measured: it never held a counter; record for longer, or with a shorter --mux-interval or fewer events");
		return;
	}

	figure->measured = true;
	figure->exact = exact;
	figure->estimate = figure->low = figure->high = scaled->estimate;
	if (!exact) {
		set_interval(total, scaled);
		warn_of_time(total, scaled);
		total->spread.may_miss_bursts = warn_of_chance(total, scaled);
	}
	if (event->kind == OP_EVENT_HARDWARE && !scaled->counted && scaled->running_ns)
		doubt_silence(total);
	if (!sampled)
		return;
	total->sample_weight = sampled->samples ? sampled->sum / (double)sampled->samples
						: (double)event->count / total->share;
	set_unattributed(total, sampled);
	if (!total->filtered)
		warn_of_samples(total, event);
}

static void widen(struct op_figure *figure, const struct op_scaled *scaled)
{
	figure->exact = false;
	figure->shape.schedule = 0;
	figure->low = fmax(figure->low - scaled->cut_in, 0);
	figure->high += scaled->cut_out;
}

double op_total_allow_for_cuts(struct op_total *total, const struct op_scaled *scaled)
{
	double doubt = scaled->cut_in + scaled->cut_out;

	if (!total->figure.measured || !doubt)
		return 0;
	widen(&total->figure, scaled);
	widen(&total->unattributed, scaled);
	return doubt;
}

void op_total_from_samples(struct op_total *total, const struct op_total *whole,
			   const struct op_tally *sampled, uint64_t periods)
{
	total->whole = whole->whole ?: whole;
	total->figure = op_tally_figure(sampled, whole);
	total->counted = periods;
	total->share = whole->share;
	total->unattributed = (struct op_figure){ .measured = total->figure.measured };
}
