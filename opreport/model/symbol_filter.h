/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --include-symbols and --exclude-symbols. */
#pragma once

#include "opreport/model/names.h"

/* Starts zeroed. */
struct symbol_filter {
	GPtrArray *included, *excluded; /* NULL unless given */
	enum demangling demangling;
	GHashTable *verdicts;
};

/* Adds the names of a comma @list to one of the filter's two arrays. */
void symbol_filter_add(GPtrArray **names, const char *list);

/* Makes @selection consult @filter, if that names anything. */
void symbol_filter_attach(struct symbol_filter *filter, op_profile_spec *selection,
			  enum demangling demangling);
void symbol_filter_clear(struct symbol_filter *filter);
