/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table's groups as rows, which view.h picks and orders like any others. */
#pragma once

#include "opreport/model/table.h"

struct group_row {
	struct table_row row; /* the group's name is in place of an image */
	const struct group_key *key;
	GPtrArray
		*functions; /* of struct table_row, unordered; empty unless the table has symbols */
};

/* Of struct group_row, by their ids. @t has a grouping, and must outlive them. */
GPtrArray *group_rows_new(const table *t, enum demangling demangling);

/* @row is one of those, or else the unattributed row, which gives NULL. */
static inline const struct group_row *group_row_of(const struct table_row *row)
{
	return row->binary ? (const struct group_row *)row : NULL;
}
