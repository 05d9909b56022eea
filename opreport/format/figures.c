// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/figures.h"

#include "libop/base/util.h"
#include "libop/model/budget.h"

#include <inttypes.h>
#include <math.h>

static char *with_commas(const char *digits)
{
	GString *text = g_string_new(digits);

	for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, false);
}

char *format_count(uint64_t count)
{
	g_autofree char *digits = g_strdup_printf("%" PRIu64, count);

	return with_commas(digits);
}

static char *format_whole(double value)
{
	g_autofree char *digits = g_strdup_printf("%.0f", value);

	return with_commas(digits);
}

/*
 * The last decimal place worth printing: that of the half-width's first digit, or of its second
 * if the first is 1 or 2. An estimate far below its upper bound still keeps one digit.
 */
static double last_place(const struct op_figure *figure)
{
	double limit = (figure->high - figure->low) / 2 / 3;

	if (figure->estimate > 0)
		limit = fmin(limit, figure->estimate);
	return limit < 1 ? 1 : pow(10, floor(log10(limit)));
}

char *format_estimate(const struct op_figure *figure)
{
	if (!figure->measured)
		return g_strdup("not measured");

	double place = last_place(figure);

	return format_whole(round(figure->estimate / place) * place);
}

char *format_total(const struct op_total *total)
{
	if (total->figure.measured && total->figure.exact)
		return format_count(total->counted);
	return format_estimate(&total->figure);
}

char *format_interval(const struct op_figure *figure)
{
	if (!figure->measured)
		return g_strdup("-");
	if (figure->exact)
		return g_strdup("exact");

	double place = last_place(figure);
	g_autofree char *low = format_whole(floor(figure->low / place) * place);
	g_autofree char *high = format_whole(ceil(figure->high / place) * place);

	if (figure->open_ended)
		return g_strdup_printf("%s or more", low);
	return g_strdup_printf("%s to %s", low, high);
}

char *format_relative_interval(const struct op_figure *figure)
{
	if (!figure->measured || figure->exact || figure->open_ended || figure->estimate < 1)
		return format_interval(figure);

	double below = ceil(1000 * (1 - figure->low / figure->estimate)) / 10;
	double above = ceil(1000 * (figure->high / figure->estimate - 1)) / 10;

	if (fmax(below, above) >= 10)
		return g_strdup_printf("-%.0f%% +%.0f%%", ceil(below), ceil(above));
	return g_strdup_printf("-%.1f%% +%.1f%%", below, above);
}

char *format_share(double share)
{
	if (share > 0 && share < 0.001)
		return g_strdup("<0.1%");
	return g_strdup_printf("%.1f%%", 100 * (share < 1 ? fmin(share, 0.999) : 1));
}

static struct op_figure in_units(const struct op_figure *figure, double unit)
{
	return (struct op_figure){
		.estimate = figure->estimate / unit,
		.low = figure->low / unit,
		.high = figure->high / unit,
	};
}

char *format_samples(const struct op_figure *figure, uint64_t count)
{
	struct op_figure samples = in_units(figure, (double)count);
	double place = last_place(&samples);

	return g_strdup_printf("%.0f", round(samples.estimate / place) * place);
}

char *format_samples_interval(const struct op_figure *figure, uint64_t count)
{
	if (figure->exact)
		return g_strdup("exact");

	struct op_figure samples = in_units(figure, (double)count);
	double place = last_place(&samples);

	return g_strdup_printf("%.0f-%.0f", floor(samples.low / place) * place,
			       ceil(samples.high / place) * place);
}

char *format_part(const struct op_figure *figure, double total)
{
	if (figure->estimate <= 0 || total <= 0)
		return g_strdup("0");

	struct op_figure hundredths = in_units(figure, total / 10000);
	double place = last_place(&hundredths);
	int decimals = MAX(2 - (int)lround(log10(place)), 0);

	return g_strdup_printf("%.*f", decimals, round(hundredths.estimate / place) * place / 100);
}

char *format_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit < G_N_ELEMENTS(units) - 1; unit++)
		value /= 1000;

	int decimals = unit ? (value < 99.95) + (value < 9.995) : 0;

	return g_strdup_printf("%.*f %s", decimals, value, units[unit]);
}

bool event_is_time(const struct op_event *event)
{
	return event->clock || event->weighted;
}

static char *format_rounded_time(double ns, double (*rounding)(double))
{
	double place = ns < 1000 ? 1 : fmin(pow(10, floor(log10(ns)) - 2), OP_NS_PER_S);

	return ns > 0 ? format_duration((uint64_t)fmin(rounding(ns / place) * place, 0x1p63))
		      : g_strdup("0");
}

char *format_time(const struct op_figure *figure)
{
	return figure->measured ? format_rounded_time(figure->estimate, round)
				: format_estimate(figure);
}

char *format_time_interval(const struct op_figure *figure)
{
	if (!figure->measured || figure->exact)
		return format_interval(figure);

	g_autofree char *low = format_rounded_time(figure->low, floor);
	g_autofree char *high = format_rounded_time(figure->high, ceil);

	if (figure->open_ended)
		return g_strdup_printf("%s or more", low);
	return g_strdup_printf("%s to %s", low, high);
}

char *format_decimal(int64_t value, int decimals)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value, one = 1;

	for (int i = 0; i < decimals; i++)
		one *= 10;
	return g_strdup_printf("%s%" PRIu64 ".%0*" PRIu64, value < 0 ? "-" : "", size / one,
			       decimals, size % one);
}

bool is_too_uncertain(const struct op_figure *figure)
{
	return figure->estimate && figure->high - figure->low > fabs(figure->estimate) / 2;
}

struct op_figure bin_rate(const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin->figures[column];
	double seconds = (double)bin->recorded_ns / OP_NS_PER_S;

	rate.estimate /= seconds;
	rate.low /= seconds;
	rate.high /= seconds;
	return rate;
}

char *format_rate(double rate, double (*rounding)(double))
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t prefix = 0;

	if (rate <= 0)
		return g_strdup("0");

	double place = pow(10, floor(log10(rate)) - 2);

	/* So that a rate of just three digits is not moved by the error of a division. */
	rate = rounding(round(rate / place * 1e6) / 1e6) * place;
	for (; rate >= 999.5 && prefix < G_N_ELEMENTS(prefixes) - 1; prefix++)
		rate /= 1000;
	return g_strdup_printf("%.*f%s", MAX(2 - (int)floor(log10(rate * 1.0001)), 0), rate,
			       prefixes[prefix]);
}

void mark_describe(struct mark_words *words, const struct op_mark *mark, const op_legend *legend)
{
	static const char *const kinds[OP_NR_MARK_KINDS] = {
		[OP_MARK_EVENT] = "event",
		[OP_MARK_BEGIN] = "begin",
		[OP_MARK_END] = "end",
		[OP_MARK_LOSS] = "loss",
	};
	bool is_event = mark->kind == OP_MARK_EVENT;

	words->kind = kinds[mark->kind];
	words->name =
		is_event ? op_legend_event_name(legend, mark->stream, mark->value) : mark->name;
	words->stream_name = is_event ? op_legend_stream_name(legend, mark->stream) : NULL;
	words->has_value = is_event || (mark->kind == OP_MARK_LOSS && mark->value);
	words->nr_fields =
		is_event ? op_legend_fields(legend, mark->stream, mark->value, words->fields) : 0;
}

char *mark_format_fields(const struct mark_words *words)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < words->nr_fields; i++) {
		const struct op_field *field = &words->fields[i];

		g_string_append_printf(text, "%s%s=", i ? " " : "", field->name);
		if (field->label)
			g_string_append(text, field->label);
		else
			g_string_append_printf(text, "%" PRIu64, field->value);
	}
	return op_printable(text->str);
}

void phase_numbers(const struct op_phase *phase, struct phase_number numbers[NR_PHASE_NUMBERS])
{
	bool matched = phase->count;
	const struct phase_number all[NR_PHASE_NUMBERS] = {
		{ "count", "count", phase->count, false, true },
		{ "total_ns", "total", phase->total_ns, true, true },
		{ "mean_ns", "mean", phase->mean_ns, true, matched },
		{ "p50_ns", "p50", phase->p50_ns, true, matched },
		{ "p90_ns", "p90", phase->p90_ns, true, matched },
		{ "p99_ns", "p99", phase->p99_ns, true, matched },
		{ "max_ns", "max", phase->max_ns, true, matched },
		{ "unmatched_begins", NULL, phase->unmatched_begins, false, true },
		{ "unmatched_ends", NULL, phase->unmatched_ends, false, true },
	};

	memcpy(numbers, all, sizeof(all));
}

static double percent_of(double part, double whole)
{
	return whole > 0 ? round(1e4 * part / whole) / 100 : 0;
}

struct expense_shares expense_shares_of(const op_profile *profile)
{
	const struct op_expense *expense = &profile->expense;

	return (struct expense_shares){
		.budget = percent_of(profile->info.budget, OP_BUDGET_WHOLE),
		.sampling = percent_of(expense->sampling_ns, expense->running_ns),
		.switching = percent_of(expense->switching_ns,
					fmax(expense->lanes_ns, expense->running_ns)),
		.recorder = percent_of(expense->recorder_ns, (double)profile->elapsed_ns),
	};
}

char *format_expense(const op_profile *profile)
{
	struct expense_shares shares = expense_shares_of(profile);

	return g_strdup_printf(
		"Cost: sampling %.1f%%, switching %.1f%% (budget %g%%); the recorder took %.1f%% of a CPU",
		shares.sampling, shares.switching, shares.budget, shares.recorder);
}
