/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each path gives, and how its query becomes a report. */
#pragma once

#include "libop/base/error.h"

#include <stdio.h>

struct route {
	const char *path, *content_type;
	const char *text; /* of a file of the page; the rest is for the others */
	/* @query has NAME=VALUE words, as they came. A fault of theirs is an OP_ERROR_INPUT. */
	bool (*write)(const struct route *route, const char *dir, const char *const *query,
		      FILE *out, GError **error);
	const char *format;
	const char *view;    /* unless the query has one; NULL if it may have none */
	const char *seconds; /* likewise; NULL for all that is kept */
};

/* NULL if there is none. */
const struct route *route_find(const char *path);
