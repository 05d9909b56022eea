// SPDX-License-Identifier: GPL-2.0-or-later
/* --diff for people: the findings, and apart from them what is no finding. */
#include "opreport/compare/comparison.h"
#include "opreport/compare/words.h"
#include "opreport/format/layout.h"
#include "opreport/text/writers.h"

#include <string.h>

#define MIN_NAME_WIDTH 24
#define INDENT "  "

enum cell {
	NAME,
	EARLIER,
	LATER,
	CHANGE,
	PERCENT,
	INTERVAL,
	MARK,
	NR_CELLS
};

struct section {
	const char *title;
	uint32_t verdicts;
	bool functions; /* are listed even without --symbols */
};

static const struct section sections[] = {
	{ "Findings", OP_BIT(OP_INCREASE) | OP_BIT(OP_DECREASE), true },
	{ "Inconclusive, as the lower side may have missed that much", OP_BIT(OP_INCONCLUSIVE),
	  true },
	{ "Within measurement noise", OP_BIT(OP_WITHIN_NOISE), false },
	{ "Not measured on both sides", OP_BIT(OP_NOT_MEASURED), false },
};

static char *name_of_row(const struct difference *d)
{
	return d->function ? g_strdup_printf("  %s (%s)", d->function->symbol, d->function->image)
			   : g_strdup(d->column->name);
}

static void add_row(GPtrArray *grid, const struct difference *d, bool with_units)
{
	char *cells[] = {
		name_of_row(d),
		format_side(d, BEFORE, with_units),
		format_side(d, AFTER, with_units),
		format_change_events(d, with_units),
		format_change_percent(d),
		format_change_interval(d, with_units),
		d->regression ? g_strdup("regression") : NULL,
		NULL,
	};

	g_ptr_array_add(grid, g_memdup2(cells, sizeof(cells)));
}

/* Returns how many it left out. An event's name stands alone if its total is elsewhere. */
static unsigned int add_rows(GPtrArray *grid, const struct section *section,
			     const struct report *report, bool with_units)
{
	const struct report_style *style = report->style;
	const comparison *c = report->comparison;
	bool functions = section->functions || (style->kind & REPORT_SYMBOLS);
	const struct table_column *named = NULL;
	unsigned int left_out = 0;

	for (guint i = 0; i < c->differences->len; i++) {
		const struct difference *d = comparison_at(c, i);

		if (!(section->verdicts & OP_BIT(d->change.verdict)))
			continue;
		if ((d->function && !functions) || !difference_is_shown(c, d, style->threshold)) {
			left_out++;
			continue;
		}
		if (d->function && named != d->column)
			grid_add(grid, (const char *[]){ d->column->name, NULL });
		named = d->column;
		add_row(grid, d, with_units);
	}
	return left_out;
}

static int width_of_column(const GPtrArray *grid, enum cell column)
{
	int width = 0;

	for (guint i = 0; i < grid->len; i++) {
		char **cells = grid->pdata[i];

		if (column < g_strv_length(cells))
			width = MAX(width, text_width(cells[column]));
	}
	return width;
}

static int room_for_names(const GPtrArray *grid, int width)
{
	for (enum cell column = NAME + 1; column < NR_CELLS; column++)
		if (width_of_column(grid, column))
			width -= COLUMN_GAP + width_of_column(grid, column);
	return width;
}

static void drop_column(GPtrArray *grid, enum cell column)
{
	for (guint i = 0; i < grid->len; i++) {
		char **cells = grid->pdata[i];
		guint length = g_strv_length(cells);

		if (column >= length)
			continue;
		g_free(cells[column]);
		memmove(&cells[column], &cells[column + 1], (length - column) * sizeof(*cells));
	}
}

/* Gives up the columns that the others imply, from the right, and then shortens the names. */
static void fit_grid(GPtrArray *grid, int width)
{
	static const enum cell spare[] = { MARK, CHANGE, LATER };
	int least = MIN(width_of_column(grid, NAME), MIN_NAME_WIDTH);

	for (size_t i = 0; i < G_N_ELEMENTS(spare) && room_for_names(grid, width) < least; i++)
		drop_column(grid, spare[i]);

	int room = MAX(room_for_names(grid, width), MIN_NAME_WIDTH / 2);

	for (guint i = 0; i < grid->len; i++) {
		char **cells = grid->pdata[i];
		g_autofree char *name = cells[NAME];

		cells[NAME] = text_shorten(name, room);
	}
}

static void put_section(FILE *out, const struct section *section, const struct report *report,
			int width)
{
	static const char *const headings[] = { "event, function", "before", "after", "change", "%",
						"interval",	   NULL };
	const struct report_style *style = report->style;
	g_autoptr(GPtrArray) grid = grid_new();

	if (!style->no_header)
		grid_add(grid, headings);

	unsigned int left_out = add_rows(grid, section, report, width > 0);
	bool has_rows = grid->len > !style->no_header;

	if (!has_rows && !left_out && section != sections)
		return;
	fprintf(out, "%s%s:%s\n", style->no_header && section == sections ? "" : "\n",
		section->title, has_rows || left_out ? "" : " none");
	if (width)
		fit_grid(grid, width - text_width(INDENT));
	if (has_rows)
		put_grid(out, grid, INDENT);
	if (left_out)
		fprintf(out, "  Functions' figures not listed: %u; use -l%s\n", left_out,
			style->threshold ? " and a lower -t" : "");
}

static void put_side(FILE *out, const char *title, const pairing *p, int side, int width)
{
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s %s", title, p->labels[side]);
	if (pairing_repeats(p, side) > 1)
		g_string_append_printf(line, " (mean of %u runs)", pairing_repeats(p, side));

	g_autofree char *fitted = text_shorten(line->str, width ?: G_MAXINT);

	fprintf(out, "%s\n", fitted);
}

void text_write_diff(FILE *out, const struct report *report)
{
	const pairing *p = report->comparison->pairing;
	int width = terminal_width(out);
	g_autofree char *level = g_strdup_printf("The chance of any false finding is held to %g%%.",
						 100 * FALSE_FINDING_CHANCE);

	if (!report->style->no_header) {
		put_side(out, "Before:", p, BEFORE, width);
		put_side(out, "After: ", p, AFTER, width);
		put_wrapped(out, level, width);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
		put_section(out, &sections[i], report, width);
	fputc('\n', out);
	put_wrapped(out, comparison_caveat(report->comparison), width);
}
