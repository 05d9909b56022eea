/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a format is, and the tools that its writers share.
 *
 * A format is one descriptor: its name, the options that it accepts, and a writer for each kind of
 * report that it can show. A writer is given a finished struct report, and a stream whose errors
 * are the caller's to check. The descriptors are in text/, data/, html/ and export/, and
 * cli/formats.c lists them. Here figures.h rounds numbers, layout.h lines up text, and output.h
 * opens and replaces files.
 *
 * Start at struct format, below.
 */
#pragma once

#include "libop/capture/legend.h"
#include "opreport/format/output.h"
#include "opreport/model/breakdown.h"
#include "opreport/model/view.h"

/* Bits, since a format may write two kinds at once. */
enum report_kind {
	REPORT_IMAGES = 0,
	REPORT_SYMBOLS = 1 << 0,
	REPORT_SUMMARY = 1 << 1,
	REPORT_PHASES = 1 << 2,
	REPORT_MARKS = 1 << 3,
	REPORT_DIFF = 1 << 4,
	REPORT_TIMELINE = 1 << 5,
	REPORT_TOPDOWN = 1 << 6,
	REPORT_GROUPS = 1 << 7,
};

#define DEFAULT_MAX_SERIES 2000

/* What was asked for. */
struct report_style {
	unsigned int kind;	   /* of enum report_kind */
	unsigned int group_by;	   /* of enum group_by */
	const op_legend *legend;   /* or NULL */
	const char *specification; /* as it was given, or NULL */
	char **choice;		   /* that, and the options that pick samples, as words; or NULL */
	bool no_header, long_filenames, intervals, metrics;
	bool accumulated, addresses, global_percent, all_rows;
	struct row_order order;
	double threshold;
	enum demangling demangling;
	unsigned int max_series; /* 0 for DEFAULT_MAX_SERIES */
	enum breakdown_kind breakdown_kind;
	const char *callers_of; /* with BREAKDOWN_CALLERS */
	bool debug_info, inlined_rows, no_inline;
};

/* What was found. */
struct report {
	const struct report_style *style;
	table *table;
	breakdown *breakdown;	/* NULL without a breakdown_kind */
	locations *locations;	/* of what is shown with its address or line */
	struct row_order order; /* the style's, with those locations */
	/* With two sides, one of these. The table is then the later side's. */
	struct comparison *comparison;
	struct differential *differential;
};

typedef void report_writer(FILE *out, const struct report *report);

enum writer_traits {
	HOLDS_WARNINGS = 1 << 0,  /* otherwise they are notes beside the report */
	NAMES_WINDOW = 1 << 1,	  /* its header says which window of time it shows */
	OPROFILE_LAYOUT = 1 << 2, /* a single row of columns, and only for events with samples */
};

/* How a format writes one kind of report. */
struct writer {
	unsigned int kind;
	report_writer *write;
	unsigned int needs;  /* of enum table_needs */
	unsigned int traits; /* of enum writer_traits */
};

/* The options that not every format can follow. */
enum format_option {
	TAKES_ORDER = 1 << 0,	/* -t, -s and -r */
	TAKES_DETAIL = 1 << 1,	/* -c, -d and -g */
	TAKES_METRICS = 1 << 2, /* --metric and --metrics */
	TAKES_MAX_SERIES = 1 << 3,
};

#define MAX_WRITERS 16
#define TAKES_TABLE_OPTIONS (TAKES_ORDER | TAKES_DETAIL | TAKES_METRICS)

struct format {
	const char *name;
	unsigned int accepts;			  /* of enum format_option */
	const char *why_no_order, *why_no_detail; /* needed if it accepts the rest of a table's */
	unsigned int output;			  /* of enum output_flags */
	unsigned int group_by;			  /* of enum group_by: what it always tells apart */
	struct writer writers[MAX_WRITERS];
	/* Optional: adds its own warnings to the table, or fails if it cannot show that. */
	bool (*prepare)(const struct report *report, GError **error);
};
