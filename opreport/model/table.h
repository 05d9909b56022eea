/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * opreport/model is the one model behind every format: images and functions by events, scaled and
 * named. While a profile loads, its samples are tallied in buckets.h and stack_tree.h; the buckets
 * then become rows of figures. view.h picks and orders the rows to show.
 *
 * Start at table_load().
 */
#pragma once

#include "libop/metrics/metric.h"
#include "libop/profile/part.h"
#include "libop/profile/profile.h"
#include "opreport/model/mark_log.h"
#include "opreport/model/names.h"
#include "opreport/model/stack_tree.h"
#include "opreport/model/tallies.h"

#define UNATTRIBUTED "(unattributed)"

/* What a table holds besides totals and images. */
enum table_needs {
	NEEDS_SYMBOLS = 1 << 0,
	NEEDS_STACKS = 1 << 1, /* as a tree */
	NEEDS_PHASES = 1 << 2,
	NEEDS_MARKS = 1 << 3,
	NEEDS_ACTIVITIES = 1 << 4, /* with their phases and the programs of processes */
	NEEDS_TIMELINE = 1 << 5,
	NEEDS_LINES = 1 << 6,	  /* in the tree, which then has a node for each line */
	MAY_LACK_PHASES = 1 << 7, /* as with a timeline: they are shown if there are any */
	NEEDS_CELLS = 1 << 8,
	NEEDS_TOPDOWN = NEEDS_SYMBOLS | NEEDS_PHASES | MAY_LACK_PHASES,
};

/* What to put in a table. */
struct table_query {
	const char *const *dirs; /* NULL-terminated */
	op_profile_spec *selection;
	op_binary_finder *finder;   /* NULL to show only what was recorded */
	bool inlined_rows;	    /* inlined functions have rows of their own */
	bool skips_dwarf;	    /* stacks have neither inlined functions nor lines */
	const char *metrics;	    /* definitions to add, or NULL */
	unsigned int needs;	    /* of enum table_needs */
	bool parts;		    /* as --separate=cpu and --separate=thread ask */
	unsigned int group_by;	    /* of enum group_by; 0 for no groups */
	unsigned int timeline_bins; /* at most so many; 0 for as many as suit a chart */
	uint64_t timeline_step_ns;  /* overrides that number, unless 0 */
	enum demangling demangling;
	const struct op_visitor *observer; /* also sees each hit, unless NULL */
};

/* Strings in a table are printable. */
struct table_column {
	char *name;
	const struct op_event *event;
	const struct op_total *total;
	unsigned int set;
	const struct op_part *part; /* NULL for all of the event */
};

struct row_part {
	const struct op_part *part;
	struct op_figure *figures; /* one for each event */
};

struct table_row {
	const struct op_binary *binary;	    /* NULL in the unattributed row */
	const struct op_function *function; /* NULL there, and in an image's row */
	char *image, *symbol;		    /* an image's row has no symbol */
	struct op_figure *figures;	    /* one for each column */
	struct op_figure *inclusive;	    /* with all that it called; NULL outside a call graph */
	const struct op_binary *owner;	    /* NULL unless the row is one application's share */
	char *application;		    /* its path */
	GPtrArray *shares; /* or NULL: an application's images, or else this row by application */
	unsigned int nr_parts;
	struct row_part *parts; /* those with samples, in the profile's order */
};

typedef struct table {
	op_profile *profile;
	unsigned int nr_columns;
	struct table_column *columns; /* in command-line order */
	enum op_axis axis;	      /* of columns that are parts */
	GPtrArray *rows;	      /* owns the rows of all kinds */
	GPtrArray *applications;      /* empty unless images are filed under applications */
	GPtrArray *images;	      /* of rows, unordered */
	GPtrArray *symbols;	      /* likewise; empty unless the query asked for them */
	stack_tree *stacks;	      /* NULL unless the query asked for them */
	struct cells *cells;	      /* likewise */
	grouping *grouping;	      /* likewise; group_rows.h makes rows of it */
	struct table_row *unattributed;
	GPtrArray *metrics;	   /* of op_metric, whose operands are columns */
	GPtrArray *formulas;	   /* likewise: the vendor's that were recorded */
	struct mark_log log;	   /* empty unless the query needs marks or activities */
	bool has_dependent_images; /* some sample fell outside its task's executable */
	bool selects_phases;	   /* it has only what fell within some */
} table;

table *table_load(const struct table_query *query, GError **error);
void table_free(table *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table, table_free)

/* A new array with a figure for each column. @part is NULL unless @tallies are of only that. */
struct op_figure *table_figures(const table *t, const struct tallies *tallies,
				const struct op_part *part);

/* The same for the whole, with what metrics need of @trails, which may be NULL. */
struct op_figure *table_shaped_figures(const table *t, const struct tallies *tallies,
				       const GArray *trails);

/* Of its function, as linked; otherwise 0. */
static inline uint64_t row_address(const struct table_row *row)
{
	return row->function ? row->function->address : 0;
}

bool column_has_samples(const struct table_column *column);

/* Whether the event happened, but no sample, selected or not, says where. */
bool column_is_only_counted(const struct table_column *column);

/* The row's estimate over the event's count: what OProfile would have sampled, unmultiplexed. */
double table_scaled_samples(const table *t, const struct table_row *row, unsigned int column);

/* So many @events, or the row's, as a part of the event's total. */
double column_percent(const struct table_column *column, double events);
double table_percent(const table *t, const struct table_row *row, unsigned int column);

/* For @row, or for the totals if that is NULL. */
struct op_metric_value table_metric(const table *t, const struct table_row *row,
				    const op_metric *metric);
struct op_metric_value bin_metric(const table *t, const struct op_bin *bin,
				  const op_metric *metric);

/* Those of its events, each once. The strings stay the table's. */
GPtrArray *warnings_of_metric(const table *t, const op_metric *metric);
