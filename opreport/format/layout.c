// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/layout.h"

#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>

#define DEFAULT_WIDTH 80
#define ELLIPSIS "..."
#define CONTINUATION "    "

int terminal_width(FILE *out)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return 0;
	return size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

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

void put_wrapped(FILE *out, const char *text, int width)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	int used = 0;

	for (char **word = words; *word; word++) {
		int needed = text_width(*word);

		if (used && width && used + 1 + needed > width) {
			fputs("\n" CONTINUATION, out);
			used = text_width(CONTINUATION);
		} else if (used) {
			fputc(' ', out);
			used++;
		}
		fputs(*word, out);
		used += needed;
	}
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

void put_grid(FILE *out, const GPtrArray *grid, const char *indent)
{
	g_autoptr(GPtrArray) lines = grid_lines(grid, "l");

	for (guint i = 0; i < lines->len; i++)
		fprintf(out, "%s%s\n", indent, (char *)lines->pdata[i]);
}
