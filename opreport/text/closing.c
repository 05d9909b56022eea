// SPDX-License-Identifier: GPL-2.0-or-later
/* The last lines of a recording: what was hottest, where the data is, and what to try next. */
#include "libop/store/session.h"
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/fields.h"
#include "opreport/text/writers.h"

#define NR_HOTTEST 5
#define MIN_PERCENT 1
#define PIPE_WIDTH 100
#define INDENT "  "

static void put_hottest(FILE *out, const view *v)
{
	const struct table_column *column = &v->table->columns[v->columns[0]];
	g_autofree char *title = g_strdup_printf("Hottest functions, by %s:", column->name);
	g_autoptr(GPtrArray) grid = grid_new();
	int width = terminal_width(out);

	for (guint i = 0; i < MIN(v->rows->len, NR_HOTTEST); i++) {
		const struct table_row *row = v->rows->pdata[i];
		const struct op_figure *figure = &row->figures[v->columns[0]];
		g_autofree char *share =
			format_share(column_percent(column, figure->estimate) / 100);
		g_autofree char *marked =
			g_strconcat(share, is_too_uncertain(figure) ? "?" : " ", NULL);

		if (figure->samples &&
		    (!i || column_percent(column, figure->estimate) >= MIN_PERCENT))
			grid_add(grid, (const char *[]){
					       marked, row->symbol,
					       text_path(row->image, &(struct report_style){ 0 }),
					       NULL });
	}

	g_autoptr(GPtrArray) lines =
		grid_fit(grid, "rll", (width ?: PIPE_WIDTH) - text_width(INDENT));

	put_wrapped(out, title, width);
	for (guint i = 0; i < lines->len; i++)
		fprintf(out, INDENT "%s\n", g_strchomp(lines->pdata[i]));
}

/* What opreport needs to find @dir, in a shell's words. */
static char *dir_option(const char *dir)
{
	g_autofree char *usual = g_canonicalize_filename(OP_COMMAND_DIR, NULL);
	g_autofree char *whole = g_canonicalize_filename(dir, NULL);
	g_autofree char *quoted = g_shell_quote(dir);
	g_autofree char *safe = op_printable(quoted);

	return g_str_equal(usual, whole) ? g_strdup("")
					 : g_strconcat(" --session-dir=", safe, NULL);
}

void text_write_closing(FILE *out, const table *t, const char *dir)
{
	struct view_options options = { .symbols = true, .oprofile_order = true, .as_named = true };
	g_autoptr(view) v = view_new(t, &options);
	g_autofree char *safe = op_printable(dir);
	g_autofree char *where = g_strconcat("The recording is in ", safe, NULL);
	g_autofree char *option = dir_option(dir);

	fputc('\n', out);
	if (v->rows->len)
		put_hottest(out, v);
	put_wrapped(out, where, terminal_width(out));
	/* A command stays on one line, to be copied. */
	fprintf(out, "Next: opreport %s%s\n", v->rows->len ? "-l" : "--summary", option);
}
