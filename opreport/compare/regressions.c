// SPDX-License-Identifier: GPL-2.0-or-later
/* --fail-over: which findings should stop a build. */
#include "opreport/compare/rerun.h"
#include "opreport/compare/words.h"
#include "opreport/format/layout.h"

/* The part of its event by which a function must clearly grow. */
#define MATERIAL 0.02

/* The events of functions that clearly went away: a new one may be these, renamed. */
static double vanished_events(const comparison *c, unsigned int total)
{
	double events = 0;

	for (guint i = total + 1; i < c->differences->len && comparison_at(c, i)->function; i++) {
		const struct difference *d = comparison_at(c, i);

		if (difference_is_only_in(d, BEFORE) && d->change.verdict != OP_WITHIN_NOISE)
			events += d->means[BEFORE];
	}
	return events;
}

static bool is_over(const struct difference *d, double percent)
{
	return d->change.verdict == OP_INCREASE && d->least_percent > percent;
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
			total = d->means[BEFORE];
			vanished = vanished_events(c, i);
		}

		bool over = is_over(d, percent) &&
			    (!d->function || matters(d, total, vanished, percent));

		d->excused = over && rerun_could_show(d, total);
		d->regression = over && !d->excused;
		found += d->regression;
	}
	return found;
}

static void print_regression(FILE *out, const struct difference *d, double percent)
{
	g_autofree char *change = format_change_percent(d);
	g_autofree char *interval = format_change_interval(d, false);
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "opreport: regression over %g%%: %s", percent, d->column->name);
	if (d->function)
		g_string_append_printf(line, " in %s (%s)", d->function->symbol,
				       d->function->image);
	g_string_append_printf(line, ": %s (%s)", change, interval);
	put_wrapped(out, line->str, terminal_width(out));
}

static bool is_undecided(const struct difference *d, double percent)
{
	return !d->function && !d->regression && !d->excused &&
	       (d->change.verdict == OP_NOT_MEASURED || d->change.percent.high > percent);
}

static bool is_excused(const struct difference *d, double percent)
{
	return d->excused;
}

/* Names the events that have a difference which @is_meant. */
static void warn_of_events(FILE *out, const comparison *c, double percent,
			   bool (*is_meant)(const struct difference *, double), const char *doubt)
{
	bool repeated = comparison_at(c, 0)->change.covers_reruns;
	g_autoptr(GString) line = g_string_new(NULL);
	const struct table_column *named = NULL;

	g_string_printf(line, "warning: a regression over %g%% %s for", percent, doubt);
	for (guint i = 0; i < c->differences->len; i++) {
		const struct difference *d = comparison_at(c, i);

		if (d->column == named || !is_meant(d, percent))
			continue;
		g_string_append_printf(line, "%s %s", named ? "," : "", d->column->name);
		named = d->column;
	}
	g_string_append(line, repeated ? "; record more runs, or longer ones"
				       : "; record both sides with opcontrol --repeat=8");
	if (named)
		put_wrapped(out, line->str, terminal_width(out));
}

void regressions_print(FILE *out, const comparison *c, double percent)
{
	for (guint i = 0; i < c->differences->len; i++)
		if (comparison_at(c, i)->regression)
			print_regression(out, comparison_at(c, i), percent);
	warn_of_events(out, c, percent, is_undecided, "is neither clear nor ruled out");
	warn_of_events(out, c, percent, is_excused, "cannot be told from what a rerun could show");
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
