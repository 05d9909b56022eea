/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a table that a report shows: which columns and rows, in what order. */
#pragma once

#include "opreport/model/locations.h"
#include "opreport/model/table.h"

enum sort_key {
	SORT_SAMPLE,
	SORT_IMAGE,
	SORT_APPLICATION,
	SORT_SYMBOL,
	SORT_LOCATION,
	SORT_ADDRESS,
	NR_SORT_KEYS
};

/* Rows are compared by these keys, then by all in their own order. */
struct row_order {
	unsigned int nr_keys;
	enum sort_key keys[NR_SORT_KEYS];
	const char *event; /* whose column comes first, and gives SORT_SAMPLE; or NULL */
	bool inclusive;	   /* SORT_SAMPLE counts what a function called, too */
	bool reversed;
	bool ties_skip_application; /* which then counts only as one of @keys */
	const locations *locations; /* NULL without --debug-info: then all locations tie */
};

struct view_options {
	const GPtrArray *rows; /* to choose from, instead of the table's images or functions */
	bool by_application;   /* a row that is filed under several applications is split */
	struct row_order order;
	bool symbols;	     /* functions, not images */
	bool oprofile_order; /* only columns with samples, by unit mask, name and count */
	bool as_named;	     /* but those columns stay in the order of the command line */
	bool unattributed;   /* as a row, if it comes to a scaled sample of some event */
	double threshold;    /* percent that some column must reach; inclusive, in a call graph */
};

typedef struct view {
	const table *table;
	struct row_order order;
	unsigned int nr_columns;
	unsigned int *columns; /* indexes into the table's */
	GPtrArray *rows;       /* the table's, largest first */
} view;

/* Fails unless the event of @order, if it has one, has samples in @t. */
bool row_order_check(const struct row_order *order, const table *t, GError **error);

/* The column that ranks rows, when all are in the order of recording. */
unsigned int row_order_column(const struct row_order *order, const table *t);

/* Whether any column that has samples is at least @percent of its total. */
bool figures_reach(const table *t, const struct op_figure *figures, double percent);

view *view_new(const table *t, const struct view_options *options);

/* Some columns of @whole, with the rows that have anything in them, ranked by those columns. */
view *view_new_block(const view *whole, unsigned int first, unsigned int nr_columns);

void view_free(view *v);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view, view_free)
