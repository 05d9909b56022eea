/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a URL's query to a command line of opreport. A client chooses among the options and tags
 * that are listed here, and so can name no file to read or write.
 */
#pragma once

#include "libop/base/error.h"

struct query_defaults {
	const char *dir, *format;
	const char *view,
		*seconds; /* for a query that lacks them; NULL for no views, or all time */
};

/* @query has NAME=VALUE words. An empty value, as a form sends, counts as left out. */
char **query_to_arguments(const char *const *query, const struct query_defaults *defaults,
			  GError **error);
