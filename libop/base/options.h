/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The walk over a command line that every program shares. */
#pragma once

#include "libop/base/error.h"

#include <popt.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(poptContext, poptFreeContext, NULL)

/* Options that people may know from elsewhere, and why they are not taken here. */
struct op_refusal {
	const char *pattern, *reason;
};

struct op_option_walk {
	const char *program;
	bool (*take)(void *context, int option, const char *value, GError **error);
	void *context;
	const bool *done;		   /* if not NULL, the walk ends once @take has set it */
	bool no_option_as_value;	   /* in "--a --b", --a lacks its value */
	const struct op_refusal *refusals; /* up to an empty one; or NULL */
	const struct poptOption *options;  /* among which to find what a wrong one meant */
};

/* The long options of @table and of the tables that it includes, but for hidden ones. */
GPtrArray *op_options_shown(const struct poptOption *table);

bool op_walk_options(poptContext popt, const struct op_option_walk *walk, GError **error);
