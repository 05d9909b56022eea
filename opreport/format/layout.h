/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines up UTF-8 text by the cells that it takes on a screen. */
#pragma once

#include "opreport/format/terminal.h"

#define COLUMN_GAP 2

int text_width(const char *text);

/* Pad to @width, and never cut. */
void put_left(FILE *out, const char *text, int width);
void put_right(FILE *out, const char *text, int width);

/* A copy no wider than @width, with "..." for what was taken from the middle. */
char *text_shorten(const char *text, int width);

/* A line, broken at spaces to fit @width unless that is 0. Continuations are indented. */
void put_wrapped(FILE *out, const char *text, int width);

/* The same for the rest of a line that has @used columns, after a space. */
void put_wrapped_from(FILE *out, int used, const char *text, int width);

/* A line that says how to see more, wrapped to fit. */
void put_hint(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

void put_heading_line(FILE *out, const char *line);
void put_rule(FILE *out, int width);

/* A grid is an array of rows, each a NULL-terminated array of cells. Adding copies them. */
GPtrArray *grid_new(void);
void grid_add(GPtrArray *grid, const char *const *cells);

/*
 * A new array with a line for each row, padded to the end of the row's last cell. @sides has an 'l'
 * or an 'r' for each column that keeps to the left or right; further ones keep to the right.
 */
GPtrArray *grid_lines(const GPtrArray *grid, const char *sides);

/*
 * The same within @width, if that is positive. Columns that keep to the left are shortened. If that
 * is not enough, the rest go into further blocks, each with the first column again.
 */
GPtrArray *grid_fit(const GPtrArray *grid, const char *sides, int width);

/* Fitted to the terminal, with only the first column to the left. */
void put_grid(FILE *out, const GPtrArray *grid, const char *indent);
