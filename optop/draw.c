// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/draw.h"

#include "opreport/format/layout.h"
#include "optop/screen.h"
#include "optop/sheet.h"

#include <stdlib.h>

static const char keys[] =
	"Keys\n"
	"f  p  c      list functions, processes or cgroups\n"
	"Left Right   sort by the previous or next event or metric\n"
	"e            show every event and metric of the row; Enter sorts by one\n"
	"Up Down      choose a row; also PgUp, PgDn, Home and End\n"
	"Enter        open a function's callers, or a process's or cgroup's functions\n"
	"/            keep only the rows that contain a text\n"
	"Esc          go back, or drop the filter\n"
	"Space        pause, or go on\n"
	"s            save these seconds as a session in ./oprofile_data\n"
	"w            show the warnings\n"
	"?            show these keys\n"
	"q            quit";

static void settle(struct cursor *cursor, int length, int room)
{
	cursor->at = MAX(MIN(cursor->at, length - 1), 0);
	cursor->top = MAX(MIN(cursor->top, length - room), 0);
	cursor->top = CLAMP(cursor->top, cursor->at - room + 1, cursor->at);
}

static void draw_lines(struct viewer *v)
{
	struct cursor *cursor = &v->cursors[PAGE_LINES];
	int room = MAX(screen_height() - FIXED_ROWS, 1);

	settle(cursor, (int)v->frame->lines->len, room);

	g_autoptr(GPtrArray) sheet =
		sheet_of_lines(v->frame, &v->choice, cursor->top, room, screen_width());

	screen_put(1, BOLD, sheet->pdata[0]);
	for (int i = 1; i < (int)sheet->len; i++)
		screen_put(1 + i, cursor->top + i - 2 == cursor->at ? REVERSED : PLAIN,
			   sheet->pdata[i]);
}

/* The first of @lines is a heading. */
static void draw_list(struct cursor *cursor, char *const *lines, int nr_lines)
{
	int room = MAX(screen_height() - FIXED_ROWS + 1, 1);

	settle(cursor, nr_lines - 1, room);
	screen_put(1, BOLD, lines[0]);
	for (int i = cursor->top; i < MIN(nr_lines - 1, cursor->top + room); i++)
		screen_put(2 + i - cursor->top, i == cursor->at ? REVERSED : PLAIN, lines[1 + i]);
}

static void draw_text(struct cursor *cursor, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	draw_list(cursor, lines, (int)g_strv_length(lines));
}

static void draw_measures(struct viewer *v)
{
	g_autoptr(GPtrArray) sheet =
		sheet_of_measures(v->frame, frame_line(v->frame, v->cursors[PAGE_LINES].at));

	draw_list(&v->cursors[PAGE_MEASURES], (char **)sheet->pdata, (int)sheet->len);
}

static void draw_warnings(struct viewer *v, const GPtrArray *warnings)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	fputs(warnings->len ? "Warnings\n" : "No warnings\n", out);
	for (guint i = 0; i < warnings->len; i++)
		put_wrapped(out, warnings->pdata[i], screen_width());
	if (fclose(out) == 0)
		draw_text(&v->cursors[PAGE_WARNINGS], g_strchomp(text));
}

static void draw_title(const struct viewer *v)
{
	const char *state = v->source->ended ? "[ended] " : v->paused_time ? "[paused] " : "";
	g_autofree char *subject = v->frame ? sheet_title(v->frame, &v->choice) : NULL;
	g_autofree char *title = g_strdup_printf("optop: %s%s: %s", state,
						 subject ?: "no samples yet", v->source->title);

	screen_put(0, PLAIN, title);
}

static char *last_line(const struct viewer *v, const GPtrArray *warnings)
{
	g_autofree char *filter = op_printable(v->choice.filter->str);

	if (v->types_filter)
		return g_strdup_printf("Filter: %s_", filter);
	if (v->message)
		return g_strdup(v->message);
	if (warnings && warnings->len)
		return g_strdup_printf("? keys  w warnings (%u): %s", warnings->len,
				       (char *)warnings->pdata[0]);
	return g_strdup(
		"? keys  f p c rows  e events  Enter open  / filter  Space pause  s save  q quit");
}

void draw(struct viewer *v)
{
	g_autoptr(GPtrArray) warnings = v->frame ? sheet_of_warnings(v->frame) : NULL;
	g_autofree char *last = last_line(v, warnings);

	screen_erase();
	draw_title(v);
	if (v->page == PAGE_KEYS)
		draw_text(&v->cursors[PAGE_KEYS], keys);
	else if (v->frame && v->page == PAGE_MEASURES)
		draw_measures(v);
	else if (v->frame && v->page == PAGE_WARNINGS)
		draw_warnings(v, warnings);
	else if (v->frame)
		draw_lines(v);
	screen_put(screen_height() - 1, BOLD, last);
	screen_show();
}
