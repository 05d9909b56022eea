// SPDX-License-Identifier: GPL-2.0-or-later
/* A table for a terminal: its columns are dealt into blocks that fit, one below the other. */
#include "opreport/figures.h"
#include "opreport/layout.h"
#include "opreport/text.h"

#include <inttypes.h>
#include <math.h>

#define GAP 2
#define PERCENT_WIDTH 6
#define MIN_COLUMN_WIDTH 14
#define MIN_NAME_ROOM 40
#define MIN_NAME_WIDTH 8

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

static int column_width(const view *v, unsigned int position)
{
	const struct table_column *column = &v->table->columns[v->columns[position]];
	double most_samples = column->total->figure.estimate / (double)column->event->count;
	int width = snprintf(NULL, 0, "%.0f ", most_samples) + PERCENT_WIDTH;

	for (enum heading_line line = 0; line < NR_HEADING_LINES; line++) {
		g_autofree char *text = heading(column, line);

		width = MAX(width, text_width(text));
	}
	return MAX(width, MIN_COLUMN_WIDTH);
}

static struct name_widths longest_names(const struct page *page, const view *v)
{
	struct name_widths longest = { 0, 0 };

	for (unsigned int i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		if (page->images)
			longest.image =
				MAX(longest.image, text_width(text_image_name(row, page->style)));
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
	return names.image + (names.image && names.symbol ? GAP : 0) + names.symbol;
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
		room -= GAP;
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

		put_left(out, text, widths.symbol ? widths.image + GAP : 0);
	}
	if (widths.symbol) {
		g_autofree char *text = text_shorten(symbol, widths.symbol);

		fputs(text, out);
	}
	fputc('\n', out);
}

static void put_headings(FILE *out, const view *block, const int *widths, struct name_widths names)
{
	for (enum heading_line line = 0; line < NR_HEADING_LINES; line++) {
		for (unsigned int i = 0; i < block->nr_columns; i++) {
			g_autofree char *text =
				heading(&block->table->columns[block->columns[i]], line);

			put_right(out, text, widths[i] + (i ? GAP : 0));
		}
		fputc('\n', out);
	}
	for (unsigned int i = 0; i < block->nr_columns; i++)
		fprintf(out, "%*s %*s%*s", widths[i] - PERCENT_WIDTH - 1, "samples", PERCENT_WIDTH,
			"%", GAP, "");
	put_names(out, "image", "symbol", names);
}

static void put_cell(FILE *out, const table *t, const struct table_row *row, unsigned int column,
		     int width)
{
	fprintf(out, "%*.0f ", width - PERCENT_WIDTH - 1,
		round(table_scaled_samples(t, row, column)));
	fprintf(out, "%*.*f%*s", PERCENT_WIDTH, row->figures[column].estimate > 0 ? 2 : 0,
		table_percent(t, row, column), GAP, "");
}

static void put_block(const struct page *page, const view *block)
{
	g_autofree int *widths = g_new(int, block->nr_columns);
	int used = 0;

	for (unsigned int i = 0; i < block->nr_columns; i++) {
		widths[i] = column_width(block, i);
		used += widths[i] + GAP;
	}

	struct name_widths names = fit_names(page, block, page->width - used);

	if (!page->style->no_header) {
		put_headings(page->out, block, widths, names);
		put_rule(page->out, MIN(used + total_width(names), page->width));
	}
	for (unsigned int r = 0; r < block->rows->len; r++) {
		const struct table_row *row = block->rows->pdata[r];

		for (unsigned int i = 0; i < block->nr_columns; i++)
			put_cell(page->out, block->table, row, block->columns[i], widths[i]);
		put_names(page->out, text_image_name(row, page->style), row->symbol, names);
	}
}

/* At least one, however narrow the terminal. */
static unsigned int columns_that_fit(const view *v, unsigned int first, int room)
{
	unsigned int end = first;

	for (; end < v->nr_columns; end++) {
		room -= column_width(v, end) + GAP;
		if (room < 0 && end > first)
			break;
	}
	return end - first;
}

void text_write_blocks(FILE *out, const view *v, const struct report_style *style, int width)
{
	bool symbols = style->kind == REPORT_SYMBOLS;
	struct page page = { out, style, width, !symbols || text_names_images(v->table), symbols };
	int name_room = MIN(total_width(longest_names(&page, v)), MAX(width / 3, MIN_NAME_ROOM));

	for (unsigned int first = 0; first < v->nr_columns;) {
		unsigned int nr_columns = columns_that_fit(v, first, width - name_room);
		g_autoptr(view) block = view_new_block(v, first, nr_columns);

		if (first || !style->no_header)
			fputc('\n', out);
		put_block(&page, block);
		first += nr_columns;
	}
}
