/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Warnings and remarks beside a report. A terminal gets them wrapped, and like ones only once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Whether they differ only in a leading "SUBJECT: ", and in a percentage. */
bool warnings_are_alike(const char *a, const char *b);

/* A new list, in which like warnings are one, with their subjects and the range of percentages. */
GPtrArray *warnings_merge(const GPtrArray *warnings);

/* Each after "warning: ". */
void put_warnings(FILE *out, const GPtrArray *warnings);

/* Gathers the lines for a terminal, so that they can wait for the pager. */
struct notes {
	FILE *stream;
	char *text;
	size_t size;
};

void notes_open(struct notes *notes);

/* Writes them to standard error. */
void notes_close(struct notes *notes);
