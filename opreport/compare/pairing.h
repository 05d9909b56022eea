/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events, and which images or functions, of two tables are the same. */
#pragma once

#include "libop/estimate/statistics.h"
#include "opreport/compare/sides.h"
#include "opreport/model/table.h"

struct column_pair {
	unsigned int at[NR_SIDES];
	struct op_moments totals[NR_SIDES]; /* of single runs */
	unsigned int unmeasured[NR_SIDES];  /* runs in which it never held a counter */
};

/* All the rows that go by one name. */
struct row_pair {
	char *image;
	const char *symbol;		   /* NULL for an image */
	GPtrArray *rows[NR_SIDES];	   /* either may be empty */
	struct op_moments *runs[NR_SIDES]; /* for each pair of columns; NULL if no run was added */
};

typedef struct pairing {
	const table *tables[NR_SIDES];
	const char *labels[NR_SIDES];
	GArray *columns;	   /* of struct column_pair, in the order of the later side */
	GPtrArray *lone[NR_SIDES]; /* of struct table_column: events that the other side lacks */
	GPtrArray *rows; /* of struct row_pair, by name: functions, if the tables have any */
} pairing;

/* Without what changes from one run or build to the next: directories, pids and versions. */
char *lasting_name(const struct op_binary *binary);

/* Borrows the tables and the labels. Fails if they share no event. */
pairing *pairing_new(table *const tables[NR_SIDES], const struct side sides[NR_SIDES],
		     GError **error);
void pairing_free(pairing *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pairing, pairing_free)

const struct table_column *pairing_column(const pairing *p, unsigned int pair, int side);

/* The sum of the rows of one side, without its interval. */
struct op_figure pairing_figure(const pairing *p, const struct row_pair *row, unsigned int pair,
				int side);

/* How many runs of one command the side adds up. Any other recording counts as one. */
unsigned int pairing_repeats(const pairing *p, int side);

/* Takes in a table of just one of them. A run that is left out had nothing. */
void pairing_add_run(pairing *p, int side, const table *run);

/* Between those runs: of @row, or of the total if that is NULL. */
double pairing_run_variance(const pairing *p, const struct row_pair *row, unsigned int pair,
			    int side);

/*
 * What a reader must know of either side, and of how they differ, as printable sentences.
 * With @of_means, repeated runs are compared by their mean.
 */
GPtrArray *pairing_warnings(const pairing *p, bool of_means);

/* The events that only @side has, as a comma list. */
char *pairing_list_lone(const pairing *p, int side);
