// SPDX-License-Identifier: GPL-2.0-or-later
/* A table for people: its columns are dealt into blocks that fit, one below the other. */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/fields.h"
#include "opreport/text/metrics.h"
#include "opreport/text/writers.h"

#include <inttypes.h>
#include <math.h>

#define PERCENT_WIDTH 6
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
	const struct report_style *style;
	int width;
	bool images, symbols; /* which names a row has */
};

struct column_widths {
	int whole;
	int interval; /* with its sign and the space before it; 0 if there is none */
};

struct name_widths {
	int image, symbol;
};

static char *heading(const struct table_column *column, enum heading_line line)
{
	if (line == HEADING_NAME)
		return g_strdup(column->name);
	if (line == HEADING_COUNT)
		return g_strdup_printf("count %" PRIu64, column->event->count);

	g_autofree char *share = format_share(column->total->share);

	return g_strdup_printf("%s of time", share);
}

static int interval_width(const view *v, unsigned int column)
{
	int width = text_width(INTERVAL_HEADING);

	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];
		g_autofree char *interval = format_samples_interval(
			&row->figures[column], v->table->columns[column].event->count);

		width = MAX(width, text_width(interval));
	}
	return 1 + width + text_width(UNCERTAIN_SIGN);
}

static struct column_widths measure_column(const struct page *page, const view *v,
					   unsigned int position)
{
	const struct table_column *column = &v->table->columns[v->columns[position]];
	int interval = page->style->intervals ? interval_width(v, v->columns[position]) : 0;
	/* Rounding to what the interval supports can add a digit. */
	double most_samples =
		(interval ? 2 : 1) * column->total->figure.estimate / (double)column->event->count;
	int width =
		MAX(snprintf(NULL, 0, "%.0f ", most_samples) + PERCENT_WIDTH, MIN_COLUMN_WIDTH) +
		interval;

	for (enum heading_line line = 0; line < NR_HEADING_LINES; line++) {
		g_autofree char *text = heading(column, line);

		width = MAX(width, text_width(text));
	}
	return (struct column_widths){ width, interval };
}

static char *image_label(const struct page *page, const struct table_row *row)
{
	const char *image = text_path(row->image, page->style);

	if (!row->owner || row->owner == row->binary)
		return g_strdup(image);
	return g_strdup_printf("%s in %s", image, text_path(row->application, page->style));
}

static struct name_widths longest_names(const struct page *page, const view *v)
{
	struct name_widths longest = { 0, 0 };

	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];
		g_autofree char *image = image_label(page, row);

		if (page->images)
			longest.image = MAX(longest.image, text_width(image));
		if (page->symbols)
			longest.symbol = MAX(longest.symbol, text_width(row->symbol));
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
	struct name_widths names = longest_names(page, block);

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

	put_names(page->out, image, row->symbol, widths);
}

static void put_fields(FILE *out, struct column_widths widths, const char *samples,
		       const char *interval, bool uncertain, const char *percent)
{
	put_right(out, samples, widths.whole - widths.interval - PERCENT_WIDTH - 1);
	if (widths.interval) {
		put_right(out, interval, widths.interval - text_width(UNCERTAIN_SIGN));
		fputs(uncertain ? UNCERTAIN_SIGN : " ", out);
	}
	fprintf(out, " %*s%*s", PERCENT_WIDTH, percent, COLUMN_GAP, "");
}

static void put_headings(FILE *out, const view *block, const struct column_widths *widths,
			 struct name_widths names)
{
	for (enum heading_line line = 0; line < NR_HEADING_LINES; line++) {
		for (unsigned int i = 0; i < block->nr_columns; i++) {
			g_autofree char *text =
				heading(&block->table->columns[block->columns[i]], line);

			put_right(out, text, widths[i].whole + (i ? COLUMN_GAP : 0));
		}
		fputc('\n', out);
	}
	for (unsigned int i = 0; i < block->nr_columns; i++)
		put_fields(out, widths[i], "samples", INTERVAL_HEADING, false, "%");
	put_names(out, "image", "symbol", names);
}

static void put_plain_cell(FILE *out, const table *t, const struct table_row *row,
			   unsigned int column, struct column_widths widths)
{
	g_autofree char *samples =
		g_strdup_printf("%.0f", round(table_scaled_samples(t, row, column)));
	g_autofree char *percent = g_strdup_printf(
		"%.*f", row->figures[column].estimate > 0 ? 2 : 0, table_percent(t, row, column));

	put_fields(out, widths, samples, NULL, false, percent);
}

static void put_interval_cell(FILE *out, const table *t, const struct table_row *row,
			      unsigned int column, struct column_widths widths)
{
	const struct op_figure *figure = &row->figures[column];
	uint64_t count = t->columns[column].event->count;
	g_autofree char *samples = format_samples(figure, count);
	g_autofree char *interval = format_samples_interval(figure, count);
	g_autofree char *percent = format_part(figure, t->columns[column].total->figure.estimate);

	put_fields(out, widths, samples, interval, is_too_uncertain(figure), percent);
}

static void put_block(const struct page *page, const view *block)
{
	g_autofree struct column_widths *widths = g_new(struct column_widths, block->nr_columns);
	int used = 0;

	for (unsigned int i = 0; i < block->nr_columns; i++) {
		widths[i] = measure_column(page, block, i);
		used += widths[i].whole + COLUMN_GAP;
	}

	struct name_widths names = fit_names(page, block, page->width - used);

	if (!page->style->no_header) {
		put_headings(page->out, block, widths, names);
		put_rule(page->out, MIN(used + total_width(names), page->width));
	}
	for (unsigned int r = 0; r < block->rows->len; r++) {
		const struct table_row *row = block->rows->pdata[r];

		for (unsigned int i = 0; i < block->nr_columns; i++)
			(page->style->intervals ? put_interval_cell : put_plain_cell)(
				page->out, block->table, row, block->columns[i], widths[i]);
		put_row_names(page, row, names);
	}
}

/* At least one, however narrow the terminal. */
static unsigned int columns_that_fit(const struct page *page, const view *v, unsigned int first,
				     int room)
{
	unsigned int end = first;

	for (; end < v->nr_columns; end++) {
		room -= measure_column(page, v, end).whole + COLUMN_GAP;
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
	for (unsigned int r = 0; r < v->rows->len; r++) {
		const struct table_row *row = v->rows->pdata[r];

		if (row == v->table->unattributed)
			continue;
		metric_columns_put(page->out, metrics, v->table, row);
		put_row_names(page, row, names);
	}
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

void text_write_blocks(FILE *out, const view *v, const GArray *metrics,
		       const struct report_style *style, int width)
{
	bool symbols = style->kind == REPORT_SYMBOLS;
	struct page page = { out, style, width ?: INT_MAX, !symbols || text_names_images(v->table),
			     symbols };
	int name_room =
		MIN(total_width(longest_names(&page, v)), MAX(page.width / 3, MIN_NAME_ROOM));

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
