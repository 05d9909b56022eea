/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs opreport and opannotate, and the making of a report for any program.
 *
 * A command line becomes a request (report_options.h), with a format from formats.h and only
 * options that go together (option_rules.c). report_prepare() reads the sessions and does all that
 * can be refused; only then need the caller open a stream for report_write(). These functions print
 * nothing of their own accord: warnings and remarks go to the stream @notes, a line each.
 *
 * Start at opreport_main.c.
 */
#pragma once

#include "opreport/cli/input_options.h"
#include "opreport/compare/sides.h"
#include "opreport/format/format.h"

struct report_request {
	struct input_options input;
	char *metrics;		   /* definitions, or NULL */
	uint64_t timeline_step_ns; /* 0 to have one chosen */
	bool compares;		   /* two sides take the place of the selection */
	op_profile_spec *selection;
	struct side sides[NR_SIDES];
	bool fails_over;
	double fail_over; /* percent */
	const struct format *format;
	const struct writer *writer; /* the format's, for the style's kind */
	struct report_style style;
};

/* Refuses an option that the chosen report and format would have to ignore. */
bool report_check_request(const struct report_request *request, GError **error);

typedef struct prepared_report prepared_report;

/* @request must outlive the result. */
prepared_report *report_prepare(const struct report_request *request, FILE *notes, GError **error);
void report_free(prepared_report *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(prepared_report, report_free)

/* Errors of @out are the caller's to check. */
void report_write(const prepared_report *r, FILE *out);

/* The verdict of --fail-over, if that was asked for. Fails if there is too little evidence. */
bool report_judge(const prepared_report *r, FILE *notes, bool *regressed, GError **error);
