/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport's command line. */
#pragma once

#include "opreport/cli/report.h"
#include "opreport/cli/session_list.h"

struct report_options {
	enum op_readers readers;	    /* of that file */
	session_list_writer *list_sessions; /* if set, of the request only its directories count */
	bool answered; /* --help or --version was printed, and there is no more to do */
	char *output;  /* NULL for standard output */
	struct report_request request;
};

/* @options starts zeroed, and needs clearing whatever the result. */
bool report_options_parse(struct report_options *options, int argc, const char **argv,
			  GError **error);
void report_options_clear(struct report_options *options);
