/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layouts that text.c chooses among. */
#pragma once

#include "opreport/format/format.h"

report_writer text_write_phases, text_write_marks, text_write_timeline, text_write_diff,
	text_write_topdown, text_write_groups;

/*
 * What stands above the headings. @width is the terminal's, for blocks. It must be 0 for OProfile's
 * layout, in which only the header says which event a column is.
 */
void text_write_header(FILE *out, const view *v, int width);

/* The end of that: the window of time, and the events that were counted in only one mode. */
void text_write_coverage(FILE *out, const table *t, int width);

/* A @width of 0 has room for all events in one block. @metrics, if not NULL, follow in others. */
void text_write_blocks(FILE *out, const view *v, const GArray *metrics, const struct report *report,
		       int width);

/* What follows the summary of a recording that has just been made in @dir. */
void text_write_closing(FILE *out, const table *t, const char *dir);

void text_write_breakdown(FILE *out, const struct report *report,
			  const struct view_options *options);
void text_write_inclusive(FILE *out, const struct report *report,
			  const struct view_options *options);
