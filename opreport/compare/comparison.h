/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What changed between two recordings, or two parts of one.
 *
 * sides.h reads the two from a command line, and each is loaded as an ordinary table. pairing.h
 * matches their events and rows. A pairing then becomes either a comparison, in which --diff judges
 * every difference, all together, or OProfile's differential profile (differential.h).
 * regressions.c picks the findings that fail a build, less what a rerun could show (rerun.h), and
 * words.h puts a difference into words.
 *
 * Start at comparison_new().
 */
#pragma once

#include "libop/estimate/change.h"
#include "opreport/compare/pairing.h"

#include <stdio.h>

/* The chance that any interval of a report misses, and so that any finding is false. */
#define FALSE_FINDING_CHANCE 0.01

struct difference {
	unsigned int pair; /* of columns */
	const struct table_column *column;
	const struct row_pair *function;    /* NULL for the event's total */
	struct op_figure figures[NR_SIDES]; /* of all runs together */
	double means[NR_SIDES];		    /* the events of a run */
	struct op_change change;
	double least_percent; /* of a finding: what --fail-over holds against its limit */
	bool regression;      /* see regressions_mark() */
	bool excused;	      /* it would be one, but a rerun could show as much */
};

typedef struct comparison {
	const pairing *pairing;
	GArray *differences; /* each event's total, then its functions, the largest change first */
	GPtrArray *warnings;
} comparison;

comparison *comparison_new(const pairing *p);
void comparison_free(comparison *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison, comparison_free)

/* A sentence on what its intervals cover, without quotes. */
const char *comparison_caveat(const comparison *c);

static inline struct difference *comparison_at(const comparison *c, unsigned int index)
{
	return &g_array_index(c->differences, struct difference, index);
}

/* Totals and regressions always are; other functions need @threshold percent on either side. */
bool difference_is_shown(const comparison *c, const struct difference *d, double threshold);

const char *difference_verdict(const struct difference *d);

/* Whether it is a function with samples on only that side. */
bool difference_is_only_in(const struct difference *d, int side);

/* "new", "vanished" or "". */
const char *difference_presence(const struct difference *d);

/* --fail-over: flags the findings that are clearly over @percent, and returns their number. */
unsigned int regressions_mark(comparison *c, double percent);

/* Names them, and says what the recordings cannot tell. */
void regressions_print(FILE *out, const comparison *c, double percent);

/* Fails if finding none would mean nothing. */
bool regressions_check_evidence(const comparison *c, GError **error);
