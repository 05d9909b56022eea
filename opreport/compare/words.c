// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/words.h"

#include "opreport/format/figures.h"

#include <math.h>

#define MAX_DECIMALS 6

/* A larger percentage only says that its base is near 0. */
#define MAX_PERCENT 10000

/* Rounded to suit the interval of the change. */
static char *format_events(const struct difference *d, double events, bool with_units)
{
	struct op_figure figure = { .measured = true, .estimate = fabs(events) };

	if (with_units && event_is_time(d->column->event) && events)
		return format_time(&figure);
	if (d->change.covers_reruns && fabs(events) < 10 && events != round(events))
		return g_strdup_printf("%.2f", fabs(events));
	/* That interval is over twice as wide as a 95% one. */
	if (d->change.verdict != OP_NOT_MEASURED)
		figure.high = (d->change.events.high - d->change.events.low) / 10;
	return format_estimate(&figure);
}

char *format_side(const struct difference *d, int side, bool with_units)
{
	if (!d->figures[side].measured)
		return format_estimate(&d->figures[side]);
	return format_events(d, d->means[side], with_units);
}

char *format_change_events(const struct difference *d, bool with_units)
{
	double events = d->change.events.estimate;

	if (d->change.verdict == OP_NOT_MEASURED)
		return g_strdup("-");

	g_autofree char *size = format_events(d, events, with_units);

	return g_strconcat(g_str_equal(size, "0") ? "" : events < 0 ? "-" : "+", size, NULL);
}

/* Enough that a finding, and the near end of its interval, do not read as 0. */
static int decimals_of(const struct difference *d)
{
	double nearest = fmin(fabs(d->change.percent.low), fabs(d->change.percent.high));

	if (!op_change_is_finding(&d->change) || nearest >= 0.1)
		return 1;
	return (int)fmin(ceil(-log10(nearest)), MAX_DECIMALS);
}

char *format_change_percent(const struct difference *d)
{
	if (*difference_presence(d))
		return g_strdup(difference_presence(d));
	if (!isfinite(d->change.percent.estimate))
		return g_strdup(d->change.events.estimate > 0 ? "from 0" : "-");
	if (d->change.percent.estimate > MAX_PERCENT)
		return g_strdup(">100x");
	return g_strdup_printf("%+.*f%%", decimals_of(d), d->change.percent.estimate);
}

/* To three digits, by floor() or ceil(). */
static char *format_bound(double bound, double (*outwards)(double), bool is_time)
{
	double place = pow(10, fmax(floor(log10(fabs(bound))) - 2, 0));
	double events = outwards(bound / place) * place;
	g_autofree char *size =
		(is_time ? format_duration : format_count)((uint64_t)fmin(fabs(events), 0x1p63));

	return g_strconcat(events < 0 ? "-" : "+", size, NULL);
}

char *format_change_interval(const struct difference *d, bool with_units)
{
	bool is_time = with_units && event_is_time(d->column->event);
	const struct op_range *percent = &d->change.percent;
	int decimals = decimals_of(d);
	double scale = pow(10, decimals);

	if (d->change.verdict == OP_NOT_MEASURED || d->change.exact)
		return g_strdup(d->change.exact ? "exact" : "-");
	if (percent->high <= MAX_PERCENT)
		return g_strdup_printf("%+.*f%% to %+.*f%%", decimals,
				       floor(percent->low * scale) / scale, decimals,
				       ceil(percent->high * scale) / scale);

	g_autofree char *low = format_bound(d->change.events.low, floor, is_time);
	g_autofree char *high = format_bound(d->change.events.high, ceil, is_time);

	return g_strdup_printf("%s to %s", low, high);
}
