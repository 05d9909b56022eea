/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What reports call things, as new printable strings, and filters on the names of functions. */
#pragma once

#include "libop/profile/profile.h"

enum demangling {
	DEMANGLE_NORMAL,
	DEMANGLE_NONE,
	DEMANGLE_SMART, /* also shortens the C++ library's types */
};

/* The first marks an inlined function as such. */
char *name_of_function(const struct op_function *function, enum demangling demangling);
char *name_without_mark(const struct op_function *function, enum demangling demangling);

/* The event's name, or its whole specification if another column has the same name. */
char *name_of_column(const op_profile *profile, unsigned int column);

/* "user", "kernel" or "all": the processor modes in which the event was counted. */
const char *name_of_mode(const struct op_event *event);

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
