// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/viewer.h"

#include "optop/save.h"
#include "optop/screen.h"

static void say(struct viewer *self, const char *text)
{
	g_free(self->message);
	self->message = text ? op_printable(text) : NULL;
}

static const struct line *current_line(const struct viewer *self)
{
	return self->frame ? frame_line(self->frame, self->cursors[PAGE_LINES].at) : NULL;
}

static void load(struct viewer *self)
{
	g_autoptr(GError) error = NULL;

	if (!self->frame)
		say(self, NULL);
	g_clear_pointer(&self->frame, frame_free);
	self->frame = frame_load(self->source->dir, self->paused_time ?: self->latest,
				 &self->choice, &error);
	if (error)
		say(self, error->message);
}

static void find_line(struct viewer *self, const char *id)
{
	for (guint i = 0; id && self->frame && i < self->frame->lines->len; i++) {
		if (!g_strcmp0(frame_line(self->frame, i)->id, id)) {
			self->cursors[PAGE_LINES].at = (int)i;
			return;
		}
	}
}

static void hold(struct viewer *self)
{
	if (self->frame && !self->paused_time)
		self->paused_time = frame_time(self->frame);
}

/* A cursor that has left the top, or whose line is being looked into, stays with its line. */
void viewer_refresh(struct viewer *self)
{
	const struct line *line = current_line(self);
	bool sticks = self->page == PAGE_MEASURES ||
		      (self->cursors[PAGE_LINES].at && !self->choice.opened_id);
	g_autofree char *id = line && sticks ? g_strdup(line->id) : NULL;

	if (self->paused_time)
		return;
	load(self);
	find_line(self, id);
	if (self->source->ended)
		hold(self);
}

static void toggle_pause(struct viewer *self)
{
	if (!self->paused_time) {
		hold(self);
	} else if (!self->source->ended) {
		g_clear_pointer(&self->paused_time, g_free);
		viewer_refresh(self);
	}
}

static void rearrange(struct viewer *self)
{
	self->cursors[PAGE_LINES] = (struct cursor){ 0 };
	if (self->frame)
		frame_arrange(self->frame, &self->choice);
}

static void rank_by(struct viewer *self, int measure)
{
	int count = (int)frame_nr_measures(self->frame);

	self->choice.measure =
		g_intern_string(frame_measure_name(self->frame, (measure + count) % count));
	self->page = PAGE_LINES;
	rearrange(self);
}

/* Or goes back to all lines, if @line is NULL. */
static void open_line(struct viewer *self, const struct line *line)
{
	g_autofree char *left = self->choice.opened_id, *left_name = self->choice.opened_name;

	self->choice.opened_id = line ? g_strdup(line->id) : NULL;
	self->choice.opened_name = line ? g_strdup(line->name) : NULL;
	self->cursors[PAGE_LINES] = (struct cursor){ 0 };
	self->page = PAGE_LINES;
	load(self);
	if (!line)
		find_line(self, left);
}

static void group_by(struct viewer *self, unsigned int by)
{
	self->choice.group_by = by;
	g_string_truncate(self->choice.filter, 0);
	open_line(self, NULL);
}

static void enter(struct viewer *self)
{
	const struct line *line = current_line(self);

	if (self->page == PAGE_MEASURES)
		rank_by(self, self->cursors[PAGE_MEASURES].at);
	else if (self->page == PAGE_LINES && line && line->id && !self->choice.opened_id)
		open_line(self, line);
}

static void go_back(struct viewer *self)
{
	if (self->page != PAGE_LINES) {
		self->page = PAGE_LINES;
	} else if (self->choice.opened_id) {
		open_line(self, NULL);
	} else {
		g_string_truncate(self->choice.filter, 0);
		rearrange(self);
	}
}

static void toggle_page(struct viewer *self, enum page page)
{
	self->page = self->page == page ? PAGE_LINES : page;
	self->cursors[page].at = page == PAGE_MEASURES ? (int)self->frame->measure : 0;
}

static void save(struct viewer *self)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *name = save_window(self->source->dir, self->frame->window, &error);
	g_autofree char *advice =
		name ? g_strdup_printf("Saved; read it with opreport -l session:%s", name) : NULL;

	say(self, name ? advice : error->message);
}

static void type_filter(struct viewer *self, int key)
{
	GString *filter = self->choice.filter;

	if (key == PRESSED_ESCAPE)
		g_string_truncate(filter, 0);
	else if (key == PRESSED_BACKSPACE && filter->len)
		g_string_truncate(filter,
				  (g_utf8_find_prev_char(filter->str, filter->str + filter->len)
					   ?: filter->str) -
					  filter->str);
	else if (g_unichar_isprint(key))
		g_string_append_unichar(filter, key);
	self->types_filter = key != PRESSED_ENTER && key != PRESSED_ESCAPE;
	rearrange(self);
}

/* Drawing brings the cursor back within its page. */
static bool move_cursor(struct cursor *cursor, int key)
{
	int screenful = MAX(screen_height() - FIXED_ROWS, 1);

	if (key == PRESSED_UP || key == PRESSED_DOWN)
		cursor->at += key == PRESSED_UP ? -1 : 1;
	else if (key == PRESSED_PAGE_UP || key == PRESSED_PAGE_DOWN)
		cursor->at += key == PRESSED_PAGE_UP ? -screenful : screenful;
	else if (key == PRESSED_HOME || key == PRESSED_END)
		cursor->at = key == PRESSED_HOME ? 0 : INT_MAX / 2;
	else
		return false;
	return true;
}

static void press_on_frame(struct viewer *self, int key)
{
	switch (key) {
	case PRESSED_LEFT:
	case PRESSED_RIGHT:
		rank_by(self, (int)self->frame->measure + (key == PRESSED_LEFT ? -1 : 1));
		break;
	case PRESSED_ENTER:
		enter(self);
		break;
	case 'e':
		toggle_page(self, PAGE_MEASURES);
		break;
	case 'w':
		toggle_page(self, PAGE_WARNINGS);
		break;
	case 's':
		save(self);
		break;
	}
}

void viewer_press(struct viewer *self, int key)
{
	if (self->frame && key != PRESSED_OTHER)
		say(self, NULL);
	if (self->types_filter) {
		type_filter(self, key);
		return;
	}
	switch (key) {
	case 'q':
		self->quits = true;
		break;
	case 'f':
	case 'p':
	case 'c':
		group_by(self, key == 'p' ? BY_PROCESS : key == 'c' ? BY_CGROUP : 0);
		break;
	case '/':
		open_line(self, NULL);
		self->types_filter = true;
		break;
	case ' ':
		toggle_pause(self);
		break;
	case '?':
		toggle_page(self, PAGE_KEYS);
		break;
	case PRESSED_ESCAPE:
	case PRESSED_BACKSPACE:
		go_back(self);
		break;
	default:
		if (!move_cursor(&self->cursors[self->page], key) && self->frame)
			press_on_frame(self, key);
	}
}

void viewer_clear(struct viewer *self)
{
	g_clear_pointer(&self->frame, frame_free);
	g_string_free(self->choice.filter, true);
	g_free(self->choice.opened_id);
	g_free(self->choice.opened_name);
	g_free(self->paused_time);
	g_free(self->message);
}
