/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal that a report may go to: its width, its colours and its pager. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum colour_choice {
	COLOUR_AUTO, /* on a terminal, unless NO_COLOR is set or TERM is dumb */
	COLOUR_ALWAYS,
	COLOUR_NEVER,
};

enum colour {
	COLOUR_PLAIN,
	COLOUR_HEADING,
	COLOUR_WARNING,
	COLOUR_HINT,
};

/* The width of the terminal that @out is, or reaches through the pager; otherwise 0. */
int terminal_width(FILE *out);

void terminal_choose_colour(enum colour_choice choice);

/* For what follows, if @out takes colours. Go back to COLOUR_PLAIN before the line ends. */
void put_colour(FILE *out, enum colour colour);

/*
 * If standard output is a terminal, sends it through the user's pager, and standard error too if
 * that is one. Flush or close standard output before ending, which waits for the reader.
 */
void pager_begin(void);
void pager_end(void);
