/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A strip is an array of lines of one width: columns of a table that belong together. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STRIP_GAP 2

GPtrArray *strip_new(unsigned int nr_lines);
int strip_width(const GPtrArray *strip);

/* Adds a column, with one of @cells for each line. */
void strip_append(GPtrArray *strip, char *const *cells, bool to_left);
