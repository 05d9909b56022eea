/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events, and which images or functions, of two tables are the same. */
#pragma once

#include "opreport/compare/sides.h"
#include "opreport/model/table.h"

struct column_pair {
	unsigned int at[NR_SIDES];
};

/* All the rows that go by one name. */
struct row_pair {
	char *image;
	const char *symbol;	   /* NULL for an image */
	GPtrArray *rows[NR_SIDES]; /* either may be empty */
};

typedef struct pairing {
	const table *tables[NR_SIDES];
	const char *labels[NR_SIDES];
	GArray *columns;	   /* of struct column_pair, in the order of the later side */
	GPtrArray *lone[NR_SIDES]; /* of struct table_column: events that the other side lacks */
	GPtrArray *rows; /* of struct row_pair, by name: functions, if the tables have any */
} pairing;

/* Borrows the tables and the labels. Fails if they share no event. */
pairing *pairing_new(table *const tables[NR_SIDES], const struct side sides[NR_SIDES],
		     GError **error);
void pairing_free(pairing *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pairing, pairing_free)

const struct table_column *pairing_column(const pairing *p, unsigned int pair, int side);

/* The sum of the rows of one side, without its interval. */
struct op_figure pairing_figure(const pairing *p, const struct row_pair *row, unsigned int pair,
				int side);

/* What a reader must know of either side, and of how they differ, as printable sentences. */
GPtrArray *pairing_warnings(const pairing *p);

/* The events that only @side has, as a comma list. */
char *pairing_list_lone(const pairing *p, int side);
