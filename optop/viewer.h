/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the screen shows, and what keys do to it. */
#pragma once

#include "optop/frame.h"
#include "optop/source.h"

/* The title, the headings, the totals and the last line do not scroll. */
#define FIXED_ROWS 4

enum page {
	PAGE_LINES,
	PAGE_MEASURES,
	PAGE_WARNINGS,
	PAGE_KEYS,
	NR_PAGES
};

struct cursor {
	int at, top;
};

typedef struct viewer {
	const struct source *source;
	const char *latest; /* the value of time: for the last few seconds */
	struct choice choice;

	frame *frame;	   /* NULL if there is none to show */
	char *paused_time; /* likewise a value of time:, or NULL */
	char *message;	   /* printable; or NULL */
	enum page page;
	struct cursor cursors[NR_PAGES];
	bool types_filter, quits;
} viewer;

void viewer_clear(struct viewer *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(viewer, viewer_clear)

/* Moves on to the latest seconds, unless it is paused. */
void viewer_refresh(struct viewer *self);
void viewer_press(struct viewer *self, int key);
