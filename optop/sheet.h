/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A frame in words, for the screen and for --batch alike. A sheet is a new array of lines. */
#pragma once

#include "optop/frame.h"

/* What the frame lists, and of which seconds. */
char *sheet_title(const frame *f, const struct choice *choice);

/*
 * Headings, totals, then @count lines from @first on. The measure that ranks them leads, and the
 * next follow as far as @width has room, or all if that is 0.
 */
GPtrArray *sheet_of_lines(const frame *f, const struct choice *choice, unsigned int first,
			  unsigned int count, int width);

/* Headings, then a line for each measure: its total, and the figure of @line if not NULL. */
GPtrArray *sheet_of_measures(const frame *f, const struct line *line);

/* Sentences, without a heading. */
GPtrArray *sheet_of_warnings(const frame *f);
