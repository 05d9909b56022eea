// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/layout.h"

#include <stdbool.h>
#include <string.h>

#define MIN_LABEL_WIDTH 24 /* of a grid's first column */
#define MIN_TEXT_WIDTH 12
#define ELLIPSIS "..."
#define CONTINUATION "    "

static int character_width(const char *at)
{
	gunichar c = g_utf8_get_char(at);

	if (g_unichar_iszerowidth(c))
		return 0;
	return g_unichar_iswide(c) ? 2 : 1;
}

int text_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

static void put_padding(FILE *out, const char *text, int width)
{
	fprintf(out, "%*s", MAX(width - text_width(text), 0), "");
}

void put_left(FILE *out, const char *text, int width)
{
	fputs(text, out);
	put_padding(out, text, width);
}

void put_right(FILE *out, const char *text, int width)
{
	put_padding(out, text, width);
	fputs(text, out);
}

char *text_shorten(const char *text, int width)
{
	int remaining = text_width(text), room = MAX(width - text_width(ELLIPSIS), 0), kept = 0;
	const char *head_end = text, *tail;

	if (remaining <= width)
		return g_strdup(text);
	for (; kept + character_width(head_end) <= room * 2 / 3;
	     head_end = g_utf8_next_char(head_end))
		kept += character_width(head_end);
	for (tail = text; remaining > room - kept; tail = g_utf8_next_char(tail))
		remaining -= character_width(tail);
	return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head_end - text), text, tail);
}

/* Returns the column at which it ends. */
static int put_broken_word(FILE *out, int used, const char *word, int width)
{
	for (const char *next; *word; word = next) {
		next = g_utf8_next_char(word);
		if (used + character_width(word) > width) {
			fputs("\n" CONTINUATION, out);
			used = text_width(CONTINUATION);
		}
		fwrite(word, 1, next - word, out);
		used += character_width(word);
	}
	return used;
}

static void put_words(FILE *out, int used, const char *text, int width)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	int edge = width && terminal_width(out) ? width : INT_MAX;

	for (char **word = words; *word; word++) {
		if (used && width && used + 1 + text_width(*word) > width) {
			fputs("\n" CONTINUATION, out);
			used = text_width(CONTINUATION);
		} else if (used) {
			fputc(' ', out);
			used++;
		}
		used = put_broken_word(out, used, *word, edge);
	}
}

void put_wrapped_from(FILE *out, int used, const char *text, int width)
{
	if (width)
		put_words(out, used, text, width);
	else
		fprintf(out, "%s%s", used ? " " : "", text);
	fputc('\n', out);
}

void put_wrapped(FILE *out, const char *text, int width)
{
	put_wrapped_from(out, 0, text, width);
}

void put_hint(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	put_colour(out, COLOUR_HINT);
	put_words(out, 0, text, terminal_width(out));
	put_colour(out, COLOUR_PLAIN);
	fputc('\n', out);
}

void put_rule(FILE *out, int width)
{
	while (width-- > 0)
		fputc('-', out);
	fputc('\n', out);
}

GPtrArray *grid_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

void grid_add(GPtrArray *grid, const char *const *cells)
{
	g_ptr_array_add(grid, g_strdupv((char **)cells));
}

static GArray *measure_columns(const GPtrArray *grid)
{
	GArray *widths = g_array_new(false, true, sizeof(int));

	for (guint row = 0; row < grid->len; row++) {
		char **cells = grid->pdata[row];

		g_array_set_size(widths, MAX(widths->len, g_strv_length(cells)));
		for (guint i = 0; cells[i]; i++) {
			int *width = &g_array_index(widths, int, i);

			*width = MAX(*width, text_width(cells[i]));
		}
	}
	return widths;
}

GPtrArray *grid_lines(const GPtrArray *grid, const char *sides)
{
	g_autoptr(GArray) widths = measure_columns(grid);
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (guint row = 0; row < grid->len; row++) {
		char **cells = grid->pdata[row];
		GString *line = g_string_new(NULL);

		for (guint i = 0; cells[i]; i++) {
			int padding = g_array_index(widths, int, i) - text_width(cells[i]);
			int after = i < strlen(sides) && sides[i] == 'l' ? padding : 0;
			int before = (i ? COLUMN_GAP : 0) + padding - after;

			g_string_append_printf(line, "%*s%s%*s", before, "", cells[i], after, "");
		}
		g_ptr_array_add(lines, g_string_free(line, false));
	}
	return lines;
}

static int span_of(const int *widths, guint first, guint end)
{
	int span = 0;

	for (guint i = first; i < end; i++)
		span += COLUMN_GAP + widths[i];
	return span;
}

/* Takes from the widest column of text, time and again. Figures are never cut. */
static void narrow_columns(int *widths, guint nr_columns, const char *sides, int width)
{
	while (widths[0] + span_of(widths, 1, nr_columns) > width) {
		int *widest = NULL, most = 0;

		for (guint i = 0; i < nr_columns && sides[i]; i++) {
			int spare = widths[i] - (i ? MIN_TEXT_WIDTH : MIN_LABEL_WIDTH);

			if (sides[i] == 'l' && spare > most) {
				widest = &widths[i];
				most = spare;
			}
		}
		if (!widest)
			return;
		--*widest;
	}
}

/* The lines of the first column, and those from @first to before @end. */
static GPtrArray *block_lines(const GPtrArray *grid, const char *sides, const int *widths,
			      guint first, guint end)
{
	g_autoptr(GPtrArray) block = grid_new();
	g_autofree char *own_sides =
		g_strdup_printf("%c%s", *sides, sides + MIN(first, strlen(sides)));

	for (guint row = 0; row < grid->len; row++) {
		char **cells = grid->pdata[row], **own = g_new0(char *, end - first + 2);
		guint length = MIN(g_strv_length(cells), end), taken = 0;

		for (guint i = 0; i < length; i = i ? i + 1 : first)
			own[taken++] = text_shorten(cells[i], widths[i]);
		g_ptr_array_add(block, own);
	}
	return grid_lines(block, own_sides);
}

GPtrArray *grid_fit(const GPtrArray *grid, const char *sides, int width)
{
	g_autoptr(GArray) measured = measure_columns(grid);
	int *widths = (int *)(void *)measured->data;
	guint nr_columns = measured->len;

	if (width <= 0 || nr_columns < 2)
		return grid_lines(grid, sides);

	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	narrow_columns(widths, nr_columns, sides, width);
	for (guint first = 1, end; first < nr_columns; first = end) {
		end = first + 1;
		while (end < nr_columns && widths[0] + span_of(widths, first, end + 1) <= width)
			end++;
		if (first > 1)
			g_ptr_array_add(lines, g_strdup(""));
		g_ptr_array_extend_and_steal(lines, block_lines(grid, sides, widths, first, end));
	}
	return lines;
}

void put_grid(FILE *out, const GPtrArray *grid, const char *indent)
{
	g_autoptr(GPtrArray) lines = grid_fit(grid, "l", terminal_width(out) - text_width(indent));

	for (guint i = 0; i < lines->len; i++)
		fprintf(out, "%s%s\n", indent, (char *)lines->pdata[i]);
}

void put_heading_line(FILE *out, const char *line)
{
	put_colour(out, COLOUR_HEADING);
	fputs(line, out);
	put_colour(out, COLOUR_PLAIN);
	fputc('\n', out);
}
