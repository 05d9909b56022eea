/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions broken down by their stacks, or by their addresses. */
#pragma once

#include "opreport/model/call_graph.h"
#include "opreport/model/caller_tree.h"
#include "opreport/model/locations.h"
#include "opreport/model/view.h"

enum breakdown_kind {
	BREAKDOWN_NONE,
	BREAKDOWN_CALLS,
	BREAKDOWN_ADDRESSES,
	BREAKDOWN_INCLUSIVE, /* --children */
	BREAKDOWN_CALLERS,   /* of one function, all the way up */
};

/* A function, as filed under one application. It has an entry even if it only ever called. */
struct entry {
	struct table_row row; /* its own samples */
	uint32_t number;
	bool is_root; /* of the tree of callers */
	struct tallies tallies;
	GHashTable *addresses; /* of struct tallies, by offset; or NULL */
};

/* A caller, a callee or an address. */
struct subrow {
	const struct entry *entry;
	uint64_t offset; /* of an address */
	struct op_figure *figures;
};

typedef struct breakdown breakdown;

/*
 * Takes over the choice of functions from @selection when there are calls to show: a function that
 * gets no entry still is a caller or callee of others. Calls have bounds only with @intervals.
 */
breakdown *breakdown_new(enum breakdown_kind kind, bool intervals, op_profile_spec *selection);
void breakdown_free(breakdown *b);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(breakdown, breakdown_free)

/* For BREAKDOWN_CALLERS, before any hit. @function must outlive @b. */
void breakdown_set_root(breakdown *b, const char *function, enum demangling demangling);

/* To be given to table_load(), whose result then goes to breakdown_finish(). */
const struct op_visitor *breakdown_observer(const breakdown *b);
bool breakdown_finish(breakdown *b, const table *t, enum demangling demangling, GError **error);

/* All that has a line; or, without @lines, just the addresses that no symbol accounts for. */
void breakdown_want_locations(const breakdown *b, locations *all, bool lines);

/* Of all entries, including those that no view shows. */
const GPtrArray *breakdown_entries(const breakdown *b);

/* Its rows, apart from the unattributed one, are those of entries. */
view *breakdown_view(const breakdown *b, const struct view_options *options);

static inline const struct entry *entry_of(const struct table_row *row)
{
	return row->function ? (const struct entry *)row : NULL;
}

/* New arrays of subrows: calls in descending order of @column, and addresses in ascending order. */
GArray *breakdown_calls(const breakdown *b, const struct entry *entry,
			enum call_direction direction, unsigned int column);
GArray *breakdown_addresses(const breakdown *b, const struct entry *entry);

/* As caller_tree_list(). A caller's function is the number of its entry. */
GArray *breakdown_callers(const breakdown *b, unsigned int column, double threshold);
const struct table_row *breakdown_row(const breakdown *b, uint32_t number);
