// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/comparison.h"

#include "libop/estimate/statistics.h"

#include <math.h>

static void add_difference(comparison *c, unsigned int pair, const struct row_pair *function)
{
	const pairing *p = c->pairing;
	struct difference d = { .pair = pair,
				.column = pairing_column(p, pair, AFTER),
				.function = function };

	for (int side = 0; side < NR_SIDES; side++) {
		d.figures[side] = function ? pairing_figure(p, function, pair, side)
					   : pairing_column(p, pair, side)->total->figure;
		d.means[side] = d.figures[side].estimate / pairing_repeats(p, side);
	}
	if (!function || d.figures[BEFORE].samples || d.figures[AFTER].samples)
		g_array_append_val(c->differences, d);
}

static struct op_measurement measurement_of(const pairing *p, const struct difference *d, int side)
{
	const op_profile *profile = p->tables[side]->profile;

	return (struct op_measurement){
		.total = pairing_column(p, d->pair, side)->total,
		.part = d->function ? &d->figures[side] : NULL,
		.interval_ns = op_profile_turn_ns(profile),
		.complete = profile->complete,
		.runs = pairing_repeats(p, side),
		.run_variance = pairing_run_variance(p, d->function, d->pair, side),
	};
}

static bool is_repeated(const comparison *c)
{
	return pairing_repeats(c->pairing, BEFORE) > 1 || pairing_repeats(c->pairing, AFTER) > 1;
}

static double size_of(const struct difference *d)
{
	return d->means[BEFORE] + d->means[AFTER];
}

/*
 * Bonferroni's rule, weighted. Of an event's @chance, its total gets half, or more with repeated
 * runs, whose few degrees of freedom make a small chance dear. Its functions share the rest by
 * size, so that thousands of tiny ones do not blunt the test of those that matter.
 */
static void judge_event(comparison *c, unsigned int first, double chance)
{
	double all = 0, of_total = is_repeated(c) ? 0.8 : 0.5;

	for (guint i = first + 1; i < c->differences->len; i++)
		all += size_of(comparison_at(c, i));
	for (guint i = first; i < c->differences->len; i++) {
		struct difference *d = comparison_at(c, i);
		struct op_measurement before = measurement_of(c->pairing, d, BEFORE);
		struct op_measurement after = measurement_of(c->pairing, d, AFTER);
		double weight = d->function ? (1 - of_total) * size_of(d) / all : of_total;

		d->change = op_change_between(&before, &after, op_normal_point(chance * weight));
		/* Being a finding guards against chance. Few runs leave no power to do that twice.
		 */
		d->least_percent = d->change.covers_reruns
					   ? op_change_between(&before, &after, OP_Z95).percent.low
					   : d->change.percent.low;
	}
}

static void add_event(comparison *c, unsigned int pair)
{
	const pairing *p = c->pairing;
	unsigned int first = c->differences->len;
	bool measured = pairing_column(p, pair, BEFORE)->total->figure.measured &&
			pairing_column(p, pair, AFTER)->total->figure.measured;

	add_difference(c, pair, NULL);
	for (guint i = 0; measured && i < p->rows->len; i++)
		add_difference(c, pair, p->rows->pdata[i]);
	judge_event(c, first, FALSE_FINDING_CHANCE / p->columns->len);
}

static int compare_differences(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;

	if (a->pair != b->pair)
		return OP_COMPARE(a->pair, b->pair);
	if (!a->function || !b->function)
		return !b->function - !a->function;
	return OP_COMPARE(fabs(b->change.events.estimate), fabs(a->change.events.estimate));
}

comparison *comparison_new(const pairing *p)
{
	comparison *c = g_new(comparison, 1);

	c->pairing = p;
	c->differences = g_array_new(false, false, sizeof(struct difference));
	c->warnings = pairing_warnings(p, true);
	for (guint pair = 0; pair < p->columns->len; pair++)
		add_event(c, pair);
	g_array_sort(c->differences, compare_differences);
	return c;
}

void comparison_free(comparison *c)
{
	g_array_unref(c->differences);
	g_ptr_array_unref(c->warnings);
	g_free(c);
}

const char *comparison_caveat(const comparison *c)
{
	if (is_repeated(c))
		return "Figures are those of a mean run, and intervals include run-to-run variation.";
	return "Intervals cover measurement only, not the program's own run-to-run variation. To cover that too, record with opcontrol --repeat=8.";
}

bool difference_is_shown(const comparison *c, const struct difference *d, double threshold)
{
	for (int side = 0; side < NR_SIDES; side++) {
		double total = pairing_column(c->pairing, d->pair, side)->total->figure.estimate;

		if (d->figures[side].samples &&
		    100 * d->figures[side].estimate >= threshold * total)
			return true;
	}
	return !d->function || d->regression;
}

const char *difference_verdict(const struct difference *d)
{
	static const char *const words[] = {
		[OP_NOT_MEASURED] = "not measured", [OP_WITHIN_NOISE] = "noise",
		[OP_INCONCLUSIVE] = "inconclusive", [OP_INCREASE] = "increase",
		[OP_DECREASE] = "decrease",
	};

	return words[d->change.verdict];
}

bool difference_is_only_in(const struct difference *d, int side)
{
	return d->function && !d->function->rows[!side]->len;
}

const char *difference_presence(const struct difference *d)
{
	if (difference_is_only_in(d, AFTER))
		return "new";
	return difference_is_only_in(d, BEFORE) ? "vanished" : "";
}
