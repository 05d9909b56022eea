// SPDX-License-Identifier: GPL-2.0-or-later
/* A table for people: its columns are dealt into blocks that fit, one below the other. */
#include "opreport/compare/differential.h"
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/fields.h"
#include "opreport/text/metrics.h"
#include "opreport/text/writers.h"

#include <inttypes.h>
#include <math.h>

#define PERCENT_WIDTH 6
#define EXTRA_WIDTH 12
#define MIN_COLUMN_WIDTH 14
#define MIN_NAME_ROOM 40
#define MIN_NAME_WIDTH 8
#define INTERVAL_HEADING "95% interval"
#define UNCERTAIN_SIGN "?"

enum heading_line {
	HEADING_NAME,
	HEADING_COUNT,
	HEADING_SHARE,
	NR_HEADING_LINES
};

struct page {
	FILE *out;
	const struct report *report;
	const struct report_style *style;
	int width;
	bool on_terminal;
	bool images, symbols; /* which names a row has */
};

struct column_widths {
	int whole;
	int interval; /* with its sign and the space before it; 0 if there is none */
	int extras;   /* the running total and the change, after the whole */
};

struct name_widths {
	int image, symbol;
};

static bool shows_time(const struct page *page, const struct table_column *column)
{
	return page->on_terminal && event_is_time(column->event);
}

static char *heading(const struct page *page, const struct table_column *column,
		     enum heading_line line)
{
	if (line == HEADING_NAME)
		return text_shorten(column->name, page->width / 2);
	if (line == HEADING_COUNT && shows_time(page, column)) {
		g_autofree char *period = format_duration(column->event->count);

		return g_strconcat("every ", period, NULL);
	}
	if (line == HEADING_COUNT)
		return g_strdup_printf("count %" PRIu64, column->event->count);

	g_autofree char *share = format_share(column->total->share);

	return g_strdup_printf("%s of time", share);
}

static char *interval_of(const struct page *page, const struct table_column *column,
			 const struct op_figure *figure)
{
	if (shows_time(page, column))
		return format_time_interval(figure);
	return format_samples_interval(figure, column->event->count);
}

static int interval_width(const struct page *page, const view *v, unsigned int column)
{
	int width = text_width(INTERVAL_HEADING);

	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];
		g_autofree char *interval =
			interval_of(page, &v->table->columns[column], &row->figures[column]);

		width = MAX(width, text_width(interval));
	}
	return 1 + width + text_width(UNCERTAIN_SIGN);
}

static struct column_widths measure_column(const struct page *page, const view *v,
					   unsigned int position)
{
	const struct table_column *column = &v->table->columns[v->columns[position]];
	int interval = page->style->intervals ? interval_width(page, v, v->columns[position]) : 0;
	/* Rounding to what the interval supports can add a digit. */
	double most_samples =
		(interval ? 2 : 1) * column->total->figure.estimate / (double)column->event->count;
	int width =
		MAX(snprintf(NULL, 0, "%.0f ", most_samples) + PERCENT_WIDTH, MIN_COLUMN_WIDTH) +
		interval;

	for (enum heading_line line = 0; line < NR_HEADING_LINES; line++) {
		g_autofree char *text = heading(page, column, line);

		width = MAX(width, text_width(text));
	}
	return (struct column_widths){ width, interval,
				       EXTRA_WIDTH * (page->style->accumulated +
						      !!page->report->differential) };
}

static char *image_label(const struct page *page, const struct table_row *row)
{
	const char *image = text_path(row->image, page->style);

	if (!row->owner || row->owner == row->binary)
		return g_strdup(image);
	return g_strdup_printf("%s in %s", image, text_path(row->application, page->style));
}

/* With the address and the source line, if they were asked for. */
static char *symbol_label(const struct page *page, const struct table_row *row)
{
	GString *label = g_string_new(row->symbol);

	if (page->style->addresses && row->function)
		g_string_append_printf(label, " at 0x%" PRIx64, row_address(row));
	append_location(label, page->report, row);
	return g_string_free(label, false);
}

static struct name_widths longest_names(const struct page *page, const view *v,
					unsigned int nr_rows)
{
	struct name_widths longest = { 0, 0 };

	for (unsigned int i = 0; i < nr_rows; i++) {
		const struct table_row *row = v->rows->pdata[i];
		g_autofree char *image = image_label(page, row);
		g_autofree char *symbol = symbol_label(page, row);

		if (page->images)
			longest.image = MAX(longest.image, text_width(image));
		if (page->symbols)
			longest.symbol = MAX(longest.symbol, text_width(symbol));
	}
	if (page->images)
		longest.image = MAX(longest.image, MIN_NAME_WIDTH);
	if (page->symbols)
		longest.symbol = MAX(longest.symbol, MIN_NAME_WIDTH);
	return longest;
}

static int total_width(struct name_widths names)
{
	return names.image + (names.image && names.symbol ? COLUMN_GAP : 0) + names.symbol;
}

/* Symbols get most of the room. With --long-filenames nothing is shortened. */
static struct name_widths fit_names(const struct page *page, const view *block, int room)
{
	struct name_widths names =
		longest_names(page, block, rows_to_show(page->out, page->style, block->rows->len));

	if (page->style->long_filenames || total_width(names) <= room)
		return names;
	if (!page->symbols)
		return (struct name_widths){ .image = MAX(room, MIN_NAME_WIDTH) };
	if (page->images) {
		room -= COLUMN_GAP;
		names.image =
			MIN(names.image, MAX(room - names.symbol, MAX(room / 3, MIN_NAME_WIDTH)));
	}
	names.symbol = MAX(room - names.image, MIN_NAME_WIDTH);
	return names;
}

static void put_names(FILE *out, const char *image, const char *symbol, struct name_widths widths)
{
	if (widths.image) {
		g_autofree char *text = text_shorten(image, widths.image);

		put_left(out, text, widths.symbol ? widths.image + COLUMN_GAP : 0);
	}
	if (widths.symbol) {
		g_autofree char *text = text_shorten(symbol, widths.symbol);

		fputs(text, out);
	}
	fputc('\n', out);
}

static void put_row_names(const struct page *page, const struct table_row *row,
			  struct name_widths widths)
{
	g_autofree char *image = image_label(page, row);
	g_autofree char *symbol = symbol_label(page, row);

	put_names(page->out, image, symbol, widths);
}

static void put_fields(FILE *out, struct column_widths widths, const char *samples,
		       const char *interval, bool uncertain, const char *percent)
{
	put_right(out, samples, widths.whole - widths.interval - PERCENT_WIDTH - 1);
	if (widths.interval) {
		put_right(out, interval, widths.interval - text_width(UNCERTAIN_SIGN));
		fputs(uncertain ? UNCERTAIN_SIGN : " ", out);
	}
	fprintf(out, " %*s", PERCENT_WIDTH, percent);
}

static void put_headings(const struct page *page, const view *block,
			 const struct column_widths *widths, struct name_widths names)
{
	const struct table_column *columns = block->table->columns;
	FILE *out = page->out;

	for (enum heading_line line = 0; line < NR_HEADING_LINES; line++) {
		if (line == HEADING_NAME)
			put_colour(out, COLOUR_HEADING);
		for (unsigned int i = 0; i < block->nr_columns; i++) {
			g_autofree char *text = heading(page, &columns[block->columns[i]], line);

			put_right(out, text,
				  widths[i].whole + (i ? widths[i - 1].extras + COLUMN_GAP : 0));
		}
		if (line == HEADING_NAME)
			put_colour(out, COLOUR_PLAIN);
		fputc('\n', out);
	}
	for (unsigned int i = 0; i < block->nr_columns; i++) {
		put_fields(out, widths[i],
			   shows_time(page, &columns[block->columns[i]]) ? "time" : "samples",
			   INTERVAL_HEADING, false, "%");
		if (page->style->accumulated)
			put_right(out, "cum. %", EXTRA_WIDTH);
		if (page->report->differential)
			put_right(out, "diff %", EXTRA_WIDTH);
		fprintf(out, "%*s", COLUMN_GAP, "");
	}
	put_names(out, "image", "symbol", names);
}

static bool has_vanished(const struct page *page, const struct table_row *row)
{
	return page->report->differential && differential_row_of(row)->vanished;
}

static void put_plain_cell(const struct page *page, const table *t, const struct table_row *row,
			   unsigned int column, struct column_widths widths)
{
	g_autofree char *amount = format_amount(t->columns[column].event, &row->figures[column]);
	g_autofree char *percent = g_strdup_printf(
		"%.*f", row->figures[column].estimate > 0 ? 2 : 0, table_percent(t, row, column));

	put_fields(page->out, widths, amount, NULL, false,
		   has_vanished(page, row) ? VANISHED : percent);
}

static void put_interval_cell(const struct page *page, const table *t, const struct table_row *row,
			      unsigned int column, struct column_widths widths)
{
	const struct op_figure *figure = &row->figures[column];
	uint64_t count = t->columns[column].event->count;
	g_autofree char *samples = shows_time(page, &t->columns[column])
					   ? format_time(figure)
					   : format_samples(figure, count);
	g_autofree char *interval = interval_of(page, &t->columns[column], figure);
	g_autofree char *percent = format_part(figure, t->columns[column].total->figure.estimate);

	put_fields(page->out, widths, samples, interval, is_too_uncertain(figure), percent);
}

/* @sum is the column's running total. */
static void put_extras(const struct page *page, const table *t, const struct table_row *row,
		       unsigned int column, double *sum)
{
	bool vanished = has_vanished(page, row);
	char change[NUMBER_SIZE] = VANISHED;

	*sum += vanished ? 0 : table_percent(t, row, column);
	if (page->style->accumulated)
		fprintf(page->out, "%*.2f", EXTRA_WIDTH, *sum);
	if (page->report->differential) {
		if (!vanished)
			format_share_change(change, differential_row_of(row)->changes[column]);
		fprintf(page->out, " %*s", EXTRA_WIDTH - 1, change);
	}
	fprintf(page->out, "%*s", COLUMN_GAP, "");
}

static void put_block(const struct page *page, const view *block)
{
	g_autofree struct column_widths *widths = g_new(struct column_widths, block->nr_columns);
	g_autofree double *sums = g_new0(double, block->nr_columns);
	int used = 0;

	for (unsigned int i = 0; i < block->nr_columns; i++) {
		widths[i] = measure_column(page, block, i);
		used += widths[i].whole + widths[i].extras + COLUMN_GAP;
	}

	struct name_widths names = fit_names(page, block, page->width - used);

	if (!page->style->no_header) {
		put_headings(page, block, widths, names);
		put_rule(page->out, MIN(used + total_width(names), page->width));
	}
	for (unsigned int r = 0; r < rows_to_show(page->out, page->style, block->rows->len); r++) {
		const struct table_row *row = block->rows->pdata[r];

		for (unsigned int i = 0; i < block->nr_columns; i++) {
			unsigned int column = block->columns[i];

			(page->style->intervals ? put_interval_cell : put_plain_cell)(
				page, block->table, row, column, widths[i]);
			put_extras(page, block->table, row, column, &sums[i]);
		}
		put_row_names(page, row, names);
	}
	put_rows_left_out(page->out, page->style, block->rows->len);
}

/* At least one, however narrow the terminal. */
static unsigned int columns_that_fit(const struct page *page, const view *v, unsigned int first,
				     int room)
{
	unsigned int end = first;

	for (; end < v->nr_columns; end++) {
		struct column_widths widths = measure_column(page, v, end);

		room -= widths.whole + widths.extras + COLUMN_GAP;
		if (room < 0 && end > first)
			break;
	}
	return end - first;
}

static bool has_uncertain_figures(const view *v, unsigned int column)
{
	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		if (is_too_uncertain(&row->figures[column]))
			return true;
	}
	return false;
}

/* The rotation is worth changing only for an event that takes part in it. */
static void explain_uncertainty(FILE *out, const view *v, int width)
{
	const char *remedy = NULL;

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		if (!has_uncertain_figures(v, v->columns[i]))
			continue;
		if (v->table->columns[v->columns[i]].total->share < 1)
			remedy = ", a shorter --mux-interval or fewer events";
		else if (!remedy)
			remedy = "";
	}
	if (!remedy)
		return;

	g_autofree char *line = g_strconcat(
		UNCERTAIN_SIGN
		" marks a figure that is too uncertain; record for longer, or with a smaller count",
		remedy, NULL);

	fputc('\n', out);
	put_wrapped(out, line, width);
}

static void put_metric_block(const struct page *page, const view *v, const GArray *metrics,
			     int used)
{
	struct name_widths names = fit_names(page, v, page->width - used);

	fputc('\n', page->out);
	if (!page->style->no_header) {
		metric_columns_put(page->out, metrics, v->table, NULL);
		put_names(page->out, "image", "symbol", names);
		put_rule(page->out, MIN(used + total_width(names), page->width));
	}
	for (unsigned int r = 0; r < rows_to_show(page->out, page->style, v->rows->len); r++) {
		const struct table_row *row = v->rows->pdata[r];

		if (row == v->table->unattributed)
			continue;
		metric_columns_put(page->out, metrics, v->table, row);
		put_row_names(page, row, names);
	}
	put_rows_left_out(page->out, page->style, v->rows->len);
}

static void put_metric_blocks(const struct page *page, const view *v, const GArray *metrics,
			      int room)
{
	for (unsigned int next = 0; next < metrics->len;) {
		g_autoptr(GArray) block = g_array_new(false, false, sizeof(struct metric_column));
		int used = 0;

		for (; next < metrics->len; next++) {
			const struct metric_column *column =
				&g_array_index(metrics, struct metric_column, next);

			if (used && used + metric_column_width(column) > room)
				break;
			used += metric_column_width(column);
			g_array_append_vals(block, column, 1);
		}
		put_metric_block(page, v, block, used);
	}
}

void text_write_blocks(FILE *out, const view *v, const GArray *metrics, const struct report *report,
		       int width)
{
	const struct report_style *style = report->style;
	bool symbols = style->kind == REPORT_SYMBOLS;
	struct page page = {
		.out = out,
		.report = report,
		.style = style,
		.width = width ?: INT_MAX,
		.on_terminal = width,
		.images = !symbols || text_names_images(v->table),
		.symbols = symbols,
	};
	int name_room = MIN(total_width(longest_names(&page, v, v->rows->len)),
			    MAX(page.width / 3, MIN_NAME_ROOM));

	for (unsigned int first = 0; first < v->nr_columns;) {
		unsigned int nr_columns = columns_that_fit(&page, v, first, page.width - name_room);
		g_autoptr(view) block = view_new_block(v, first, nr_columns);

		if (first || !style->no_header)
			fputc('\n', out);
		put_block(&page, block);
		first += nr_columns;
	}
	if (style->intervals && !style->no_header)
		explain_uncertainty(out, v, width);
	if (metrics)
		put_metric_blocks(&page, v, metrics, page.width - name_room);
}
