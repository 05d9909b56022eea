// SPDX-License-Identifier: GPL-2.0-or-later
/* --fail-over: which findings should stop a build. */
#include "opreport/compare/words.h"

/* The part of its event by which a function must clearly grow. */
#define MATERIAL 0.02

/* The events of functions that clearly went away: a new one may be these, renamed. */
static double vanished_events(const comparison *c, unsigned int total)
{
	double events = 0;

	for (guint i = total + 1; i < c->differences->len && comparison_at(c, i)->function; i++) {
		const struct difference *d = comparison_at(c, i);

		if (difference_is_only_in(d, BEFORE) && d->change.verdict != OP_WITHIN_NOISE)
			events += d->figures[BEFORE].estimate;
	}
	return events;
}

static bool is_over(const struct difference *d, double percent)
{
	return d->change.verdict == OP_INCREASE && d->change.percent.low > percent;
}

static bool matters(const struct difference *d, double total, double vanished, double percent)
{
	if (!difference_is_only_in(d, AFTER))
		return d->change.events.low > MATERIAL * total;
	/* A new function is over any percentage of itself, so it is held against the total. */
	return d->change.events.low - vanished > MAX(MATERIAL, percent / 100) * total;
}

unsigned int regressions_mark(comparison *c, double percent)
{
	double total = 0, vanished = 0;
	unsigned int found = 0;

	for (guint i = 0; i < c->differences->len; i++) {
		struct difference *d = comparison_at(c, i);

		if (!d->function) {
			total = d->figures[BEFORE].estimate;
			vanished = vanished_events(c, i);
		}
		d->regression = is_over(d, percent) &&
				(!d->function || matters(d, total, vanished, percent));
		found += d->regression;
	}
	return found;
}

static void print_regression(FILE *out, const struct difference *d, double percent)
{
	g_autofree char *change = format_change_percent(d);
	g_autofree char *interval = format_change_interval(d);

	fprintf(out, "opreport: regression over %g%%: %s", percent, d->column->name);
	if (d->function)
		fprintf(out, " in %s (%s)", d->function->symbol, d->function->image);
	fprintf(out, ": %s (%s)\n", change, interval);
}

static bool is_undecided(const struct difference *d, double percent)
{
	return d->change.verdict == OP_NOT_MEASURED || d->change.percent.high > percent;
}

void regressions_print(FILE *out, const comparison *c, double percent)
{
	g_autoptr(GString) undecided = g_string_new(NULL);

	for (guint i = 0; i < c->differences->len; i++) {
		const struct difference *d = comparison_at(c, i);

		if (d->regression)
			print_regression(out, d, percent);
		else if (!d->function && is_undecided(d, percent))
			g_string_append_printf(undecided, "%s%s", undecided->len ? ", " : "",
					       d->column->name);
	}
	if (undecided->len)
		fprintf(out,
			"warning: a regression over %g%% is neither clear nor ruled out for %s; record for longer, or --pin\n",
			percent, undecided->str);
}

bool regressions_check_evidence(const comparison *c, GError **error)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (!c->pairing->tables[side]->profile->complete)
			return op_fail(
				error, OP_ERROR_INPUT,
				"--fail-over cannot judge: the recording of %s is incomplete; stop it, or record again",
				c->pairing->labels[side]);
	for (guint i = 0; i < c->differences->len; i++) {
		enum op_verdict verdict = comparison_at(c, i)->change.verdict;

		if (verdict != OP_NOT_MEASURED && verdict != OP_INCONCLUSIVE)
			return true;
	}
	return op_fail(
		error, OP_ERROR_INPUT,
		"--fail-over cannot judge: no event was measured well enough on both sides; record for longer, or with fewer events");
}
