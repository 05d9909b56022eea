/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one model behind every format: images and functions by events, scaled and named. */
#pragma once

#include "opreport/names.h"

#define UNATTRIBUTED "(unattributed)"

/* What to put in a table. */
struct table_query {
	const char *dir;
	op_selection *selection;
	const char *metrics; /* definitions to add, or NULL */
	bool symbols;
	enum demangling demangling;
	const struct op_visitor *observer; /* also sees each hit, unless NULL */
};

/* Strings in a table are printable. */
struct table_column {
	char *name;
	const struct op_event *event;
	const struct op_total *total;
	unsigned int set;
};

struct table_row {
	const struct op_binary *binary;	    /* NULL in the unattributed row */
	const struct op_function *function; /* NULL there, and in an image's row */
	char *image, *symbol;		    /* an image's row has no symbol */
	struct op_figure *figures;	    /* one for each column */
	bool is_caller; /* in a call graph: shown even without samples of its own */
};

typedef struct table {
	op_profile *profile;
	unsigned int nr_columns;
	struct table_column *columns; /* in command-line order */
	GPtrArray *images;	      /* of rows, unordered */
	GPtrArray *symbols;	      /* likewise; empty unless the query asked for them */
	struct table_row *unattributed;
	GPtrArray *metrics;	   /* of op_metric, whose operands are columns */
	bool has_dependent_images; /* some sample fell outside its task's executable */
} table;

table *table_load(const struct table_query *query, GError **error);
void table_free(table *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table, table_free)

bool column_has_samples(const struct table_column *column);

/* The row's estimate over the event's count: what OProfile would have sampled, unmultiplexed. */
double table_scaled_samples(const table *t, const struct table_row *row, unsigned int column);

/* The row's part of the event's total. */
double table_percent(const table *t, const struct table_row *row, unsigned int column);
