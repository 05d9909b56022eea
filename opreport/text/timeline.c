// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline as text: a sparkline for each event, then a row for each bin. */
#include "libop/base/time_text.h"
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/metrics.h"
#include "opreport/text/writers.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>

#define PIPE_WIDTH 120
#define MIN_SPARKLINE 20
#define BAR_WIDTH 20
#define MAX_EVENTS_WITH_BARS 2
#define NR_LEVELS 8

/* The rate in a bin this many times shorter than others is mostly chance. */
#define SLIVER 4

struct sheet {
	FILE *out;
	const table *t;
	const struct op_timeline *timeline;
	const struct report_style *style;
	int width;
	bool on_terminal;
	const char *clock_format;
	double peak_rate; /* of the event whose bars are being drawn */
	bool any_unmeasured, any_uncertain, any_patchy;
};

/* The bin with the column's highest rate, or NULL if none has any of it. */
static const struct op_bin *timeline_peak(const struct op_timeline *timeline, unsigned int column)
{
	const struct op_bin *peak = NULL;
	uint64_t longest = 0;
	double top = 0;

	for (unsigned int i = 0; i < timeline->nr_bins; i++)
		longest = MAX(longest, timeline->bins[i].recorded_ns);
	for (unsigned int i = 0; i < timeline->nr_bins; i++) {
		const struct op_bin *bin = &timeline->bins[i];
		double spread_over = (double)MAX(bin->recorded_ns, longest / SLIVER);

		if (bin->figures[column].estimate / spread_over > top) {
			top = bin->figures[column].estimate / spread_over;
			peak = bin;
		}
	}
	return peak;
}

/* Whether nothing was recorded for a whole step before bin @index. */
static bool timeline_has_gap_before(const struct op_timeline *timeline, unsigned int index)
{
	return index && timeline->bins[index].start > timeline->bins[index - 1].end;
}

static bool locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
	bool is_utf8 = locale && g_str_equal(nl_langinfo_l(CODESET, locale), "UTF-8");

	if (locale)
		freelocale(locale);
	return is_utf8;
}

/* NAN if none of them was measured. */
static double highest_rate(const struct op_bin *bins, unsigned int nr_bins, unsigned int column)
{
	double highest = NAN;

	for (unsigned int i = 0; i < nr_bins; i++)
		if (bins[i].figures[column].measured)
			highest = fmax(highest, bin_rate(&bins[i], column).estimate);
	return highest;
}

/* From 0 to the peak. Beyond @width bins, each character shows the highest of several. */
static char *sparkline(const struct op_timeline *timeline, unsigned int column, unsigned int width)
{
	static const char *const blocks[NR_LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const ascii[NR_LEVELS] = { "_", ".", ":", "-", "=", "+", "*", "#" };
	const char *const *levels = locale_is_utf8() ? blocks : ascii;
	const struct op_bin *peak = timeline_peak(timeline, column);
	double top = peak ? bin_rate(peak, column).estimate : 1;
	unsigned int group = (timeline->nr_bins + width - 1) / width;
	GString *line = g_string_new(NULL);

	for (unsigned int i = 0; i < timeline->nr_bins; i += group) {
		double rate =
			highest_rate(&timeline->bins[i], MIN(group, timeline->nr_bins - i), column);

		if (group == 1 && timeline_has_gap_before(timeline, i))
			g_string_append_c(line, '|');
		g_string_append(
			line,
			isnan(rate) ? " " : levels[lround(fmin(rate / top, 1) * (NR_LEVELS - 1))]);
	}
	return g_string_free(line, false);
}

static bool shows_time(const struct sheet *sheet, unsigned int column)
{
	return sheet->on_terminal && event_is_time(sheet->t->columns[column].event);
}

static char *rate_cell(struct sheet *sheet, const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin_rate(bin, column);
	bool uncertain = is_too_uncertain(&rate), patchy = bin->patchy[column];
	g_autofree char *estimate =
		shows_time(sheet, column) ? format_time(&rate) : format_rate(rate.estimate, round);

	sheet->any_unmeasured |= !rate.measured;
	sheet->any_patchy |= patchy;
	sheet->any_uncertain |= uncertain && !patchy;
	if (!rate.measured)
		return g_strdup("- ");
	return g_strconcat(estimate, patchy ? "*" : uncertain ? "?" : " ", NULL);
}

static char *interval_cell(struct sheet *sheet, const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin_rate(bin, column);

	if (!rate.measured || rate.exact)
		return format_interval(&rate);
	if (shows_time(sheet, column))
		return format_time_interval(&rate);

	g_autofree char *low = format_rate(rate.low, floor);
	g_autofree char *high = format_rate(rate.high, ceil);

	return g_strconcat(low, "-", high, NULL);
}

static char *metric_cell(struct sheet *sheet, const struct op_bin *bin, unsigned int metric)
{
	struct op_metric_value value = bin_metric(sheet->t, bin, sheet->t->metrics->pdata[metric]);

	return format_metric(&value);
}

static char *metric_interval_cell(struct sheet *sheet, const struct op_bin *bin,
				  unsigned int metric)
{
	struct op_metric_value value = bin_metric(sheet->t, bin, sheet->t->metrics->pdata[metric]);

	return format_metric_interval(&value, " to ");
}

static char *window_cell(struct sheet *sheet, const struct op_bin *bin, unsigned int unused)
{
	g_autofree char *offsets =
		op_format_offsets((struct op_stretch){ bin->start, bin->end },
				  sheet->t->profile->info.wall_start, sheet->timeline->step_ns);

	return g_strconcat("time:", offsets, NULL);
}

static char *clock_cell(struct sheet *sheet, const struct op_bin *bin, unsigned int unused)
{
	return (sheet->timeline->step_ns % OP_NS_PER_S ? op_format_fine_time : op_format_time)(
		bin->start, sheet->clock_format);
}

static char *bar_cell(struct sheet *sheet, const struct op_bin *bin, unsigned int column)
{
	double part = bin_rate(bin, column).estimate / sheet->peak_rate;

	return g_strnfill(lround(fmin(part, 1) * BAR_WIDTH), '#');
}

struct field {
	const char *heading;
	char *(*cell)(struct sheet *sheet, const struct op_bin *bin, unsigned int index);
};

/* A strip is the lines of some fields that stay together: the headings, then one for each bin. */
static GPtrArray *make_strip(struct sheet *sheet, const struct field *fields, const char *sides,
			     unsigned int index)
{
	g_autoptr(GPtrArray) grid = grid_new();

	for (unsigned int row = 0; row <= sheet->timeline->nr_bins; row++) {
		char **cells = g_new0(char *, strlen(sides) + 1);

		for (size_t i = 0; sides[i]; i++)
			cells[i] =
				row ? fields[i].cell(sheet, &sheet->timeline->bins[row - 1], index)
				    : g_strdup(fields[i].heading);
		g_ptr_array_add(grid, cells);
	}
	return grid_lines(grid, sides);
}

static int strip_width(const GPtrArray *strip)
{
	return text_width(strip->pdata[0]);
}

static GPtrArray *event_strip(struct sheet *sheet, unsigned int column, bool numbered)
{
	const struct op_bin *peak = timeline_peak(sheet->timeline, column);
	g_autofree char *name = text_shorten(sheet->t->columns[column].name,
					     sheet->on_terminal ? sheet->width / 4 : INT_MAX);
	g_autofree char *heading =
		numbered ? g_strdup_printf("[%u] ", column + 1) : g_strconcat(name, " ", NULL);
	struct field rate = { heading, rate_cell }, bar = { "", bar_cell };
	struct field interval = { "95% interval", interval_cell };
	bool bars = sheet->t->nr_columns <= MAX_EVENTS_WITH_BARS && !sheet->style->no_header &&
		    !(sheet->style->intervals && sheet->width < PIPE_WIDTH);

	sheet->peak_rate = peak ? bin_rate(peak, column).estimate : 1;
	if (sheet->style->intervals)
		return make_strip(sheet, (struct field[]){ rate, interval, bar },
				  bars ? "rrl" : "rr", column);
	return make_strip(sheet, (struct field[]){ rate, bar }, bars ? "rl" : "r", column);
}

static GPtrArray *metric_strip(struct sheet *sheet, unsigned int index)
{
	const op_metric *metric = sheet->t->metrics->pdata[index];
	struct field fields[] = { { metric->name, metric_cell },
				  { "95% interval", metric_interval_cell } };

	return make_strip(sheet, fields, sheet->style->intervals ? "rr" : "r", index);
}

static GPtrArray *make_strips(struct sheet *sheet, bool numbered)
{
	GPtrArray *strips = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (unsigned int i = 0; i < sheet->t->nr_columns; i++)
		g_ptr_array_add(strips, event_strip(sheet, i, numbered));
	for (unsigned int i = 0; sheet->style->metrics && i < sheet->t->metrics->len; i++)
		g_ptr_array_add(strips, metric_strip(sheet, i));
	return strips;
}

/* One past the last strip of the block that begins with @first. A pipe without headings has one. */
static guint block_end(const struct sheet *sheet, const GPtrArray *strips, guint first, int room)
{
	guint end = first;

	for (; end < strips->len; end++) {
		room -= COLUMN_GAP + strip_width(strips->pdata[end]);
		if (room < 0 && end > first && (sheet->on_terminal || !sheet->style->no_header))
			break;
	}
	return end;
}

static void put_block(const struct sheet *sheet, const GPtrArray *times, GPtrArray *const *strips,
		      guint nr_strips)
{
	bool no_header = sheet->style->no_header;

	for (guint row = no_header; row < times->len; row++) {
		g_autoptr(GString) line = g_string_new(times->pdata[row]);

		if (!no_header && (!row || timeline_has_gap_before(sheet->timeline, row - 1)))
			fputs(row ? "...\n" : "\n", sheet->out);
		for (guint i = 0; i < nr_strips; i++)
			g_string_append_printf(line, "%*s%s", COLUMN_GAP, "",
					       (char *)strips[i]->pdata[row]);
		fprintf(sheet->out, "%s\n", g_strchomp(line->str));
	}
}

static void add_overview_row(struct sheet *sheet, GPtrArray *grid, unsigned int column,
			     bool numbered)
{
	const struct op_bin *peak = timeline_peak(sheet->timeline, column);
	const char *name = sheet->t->columns[column].name;
	g_autofree char *whole =
		numbered ? g_strdup_printf("[%u] %s", column + 1, name) : g_strdup(name);
	g_autofree char *label =
		text_shorten(whole, sheet->on_terminal ? sheet->width * 2 / 5 : INT_MAX);
	bool measured = sheet->t->columns[column].total->figure.measured;
	g_autofree char *rate =
		peak ? rate_cell(sheet, peak, column) : g_strdup(measured ? "0 " : "- ");
	g_autofree char *window = peak ? window_cell(sheet, peak, 0) : g_strdup("-");

	grid_add(grid, (const char *[]){ label, rate, window, NULL });
}

static void put_overview(struct sheet *sheet, bool numbered)
{
	g_autoptr(GPtrArray) grid = grid_new();

	grid_add(grid, (const char *[]){ "event", "peak ", "at", NULL });
	for (unsigned int i = 0; i < sheet->t->nr_columns; i++)
		add_overview_row(sheet, grid, i, numbered);

	g_autoptr(GPtrArray) peaks = grid_lines(grid, "lrl");
	int room = MAX(sheet->width - strip_width(peaks) - COLUMN_GAP,
		       sheet->on_terminal ? 1 : MIN_SPARKLINE);

	fputc('\n', sheet->out);
	for (guint row = 0; row < peaks->len; row++) {
		g_autofree char *line =
			row ? sparkline(sheet->timeline, row - 1, room)
			    : g_strdup(room < MIN_SPARKLINE ? "" : "from 0 to the peak");
		/* The signs for gaps can make it longer. */
		g_autofree char *fitted = text_shorten(line, sheet->on_terminal ? room : INT_MAX);

		fprintf(sheet->out, "%s%*s%s\n", (char *)peaks->pdata[row], COLUMN_GAP, "", fitted);
	}
}

static void put_title(const struct sheet *sheet)
{
	g_autofree char *step = op_format_step(sheet->timeline->step_ns);
	g_autofree char *start =
		op_format_time(sheet->t->profile->info.wall_start, OP_DATE_FORMAT " %Z");
	g_autofree char *title =
		g_strdup_printf("Events per second, in steps of %s from %s", step, start);

	put_wrapped(sheet->out, title, sheet->width);
	text_write_coverage(sheet->out, sheet->t, sheet->width);
}

static void put_key(const struct sheet *sheet)
{
	if (sheet->any_unmeasured || sheet->any_uncertain || sheet->any_patchy)
		fputc('\n', sheet->out);
	if (sheet->any_unmeasured)
		fputs("-  not measured: the event held no counter in that time\n", sheet->out);
	if (sheet->any_uncertain)
		fputs("?  the 95% interval is wider than half the rate; try a longer step\n",
		      sheet->out);
	if (sheet->any_patchy)
		fputs("*  some CPU or run did not count the event in that time; see --intervals\n",
		      sheet->out);
}

/* With dates, unless all is on one day. */
static const char *clock_format_of(const op_profile *profile)
{
	const struct op_timeline *timeline = &profile->timeline;
	uint64_t end = timeline->nr_bins ? timeline->bins[timeline->nr_bins - 1].start : 0;
	g_autofree char *first = op_format_time(profile->info.wall_start, "%F");
	g_autofree char *last = op_format_time(end, "%F");

	return g_str_equal(first, last) ? OP_CLOCK_FORMAT : OP_DATE_FORMAT;
}

void text_write_timeline(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	struct sheet sheet = { .out = out,
			       .t = t,
			       .timeline = &t->profile->timeline,
			       .style = style,
			       .width = terminal_width(out) ?: PIPE_WIDTH,
			       .on_terminal = terminal_width(out),
			       .clock_format = clock_format_of(t->profile) };
	struct field when[] = { { "window", window_cell }, { "starts at", clock_cell } };
	g_autoptr(GPtrArray) times = make_strip(&sheet, when, "ll", 0);
	g_autoptr(GPtrArray) strips = make_strips(&sheet, false);
	int room = sheet.width - strip_width(times);
	/* Numbers stand for names that would take more than one block. */
	bool numbered = t->nr_columns > MAX_EVENTS_WITH_BARS &&
			block_end(&sheet, strips, 0, room) < t->nr_columns;

	if (numbered) {
		g_ptr_array_unref(strips);
		strips = make_strips(&sheet, true);
	}
	if (!style->no_header) {
		put_title(&sheet);
		put_overview(&sheet, numbered);
	}
	for (guint first = 0, end; first < strips->len; first = end) {
		end = block_end(&sheet, strips, first, room);
		put_block(&sheet, times, (GPtrArray **)strips->pdata + first, end - first);
	}
	if (!style->no_header)
		put_key(&sheet);
}
