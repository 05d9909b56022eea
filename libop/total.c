// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/total.h"

#include "libop/statistics.h"

#include <math.h>

/* With none seen, this many is the 97.5% bound on a Poisson count. */
#define POISSON_BOUND_OF_NONE 3.69

/* Below this, the differences between turns say too little about the time between them. */
#define FEW_TURNS 4

/* However steady the turns, switching disturbs the program and its clock by about this much. */
#define TIMING_DOUBT 0.01

#define NOTABLE_SHARE 0.05

#define warn(total, ...) g_ptr_array_add((total)->warnings, g_strdup_printf(__VA_ARGS__))

static void set_interval(struct op_figure *figure, const struct op_scaled *scaled)
{
	double unseen = scaled->estimate - (double)scaled->counted;
	double scale = (scaled->ns - scaled->blind_ns) / scaled->running_ns;
	double variance = scaled->variance, freedom = (double)scaled->turns - 1;

	if (scaled->variance_squares)
		freedom = fmin(freedom, 3 * variance * variance / scaled->variance_squares);
	if (scaled->turns < FEW_TURNS)
		variance += unseen * unseen / 4;

	double margin = hypot(op_student95(freedom) * sqrt(variance), TIMING_DOUBT * unseen);

	figure->low = fmax(figure->estimate - margin, (double)scaled->counted);
	figure->high = figure->estimate + fmax(margin, POISSON_BOUND_OF_NONE * (scale - 1)) +
		       scaled->blind_ns * scaled->top_rate;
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
}

static void add_warnings(struct op_total *total, const struct op_event *event,
			 const struct op_scaled *scaled)
{
	double unattributed = total->unattributed.estimate;

	if (scaled->blind_ns)
		warn(total,
		     "on some CPUs or in some runs it never held a counter, so %.3g%% of the time is missing from the estimate; record for longer",
		     100 * scaled->blind_ns / scaled->ns);
	if (event->kind != OP_EVENT_DEVICE && unattributed > 20 * total->sample_weight &&
	    unattributed > NOTABLE_SHARE * total->figure.estimate)
		warn(total,
		     "no sample accounts for %.0f%% of it, so functions read low; the causes are lost samples, modes left out, and tasks that end within one period (lower its count)",
		     100 * unattributed / total->figure.estimate);
}

void op_total_compute(struct op_total *total, const struct op_event *event,
		      const struct op_scaled *scaled, const struct op_tally *sampled)
{
	struct op_figure *figure = &total->figure;
	bool exact = scaled->slices && scaled->running_ns == scaled->ns;

	total->counted = scaled->counted;
	total->share = exact ? 1 : scaled->running_ns / fmax(scaled->ns, 1);
	figure->samples = sampled->samples;
	if (!exact && !scaled->running_ns) {
		warn(total,
		     "not measured: it never held a counter; record for longer, or with a shorter --mux-interval or fewer events");
		return;
	}

	figure->measured = true;
	figure->exact = exact;
	figure->estimate = figure->low = figure->high = scaled->estimate;
	if (!exact)
		set_interval(figure, scaled);
	total->sample_weight = sampled->samples ? sampled->sum / (double)sampled->samples
						: (double)event->count / total->share;
	set_unattributed(total, sampled);
	add_warnings(total, event, scaled);
}
