/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OProfile's differential profile: the later side's rows, with the change in each one's share. */
#pragma once

#include "opreport/compare/pairing.h"
#include "opreport/model/view.h"

struct differential_row {
	struct table_row row; /* with the later table's columns, and earlier figures if vanished */
	bool vanished;
	double *changes; /* in percent of the earlier share; infinite if there was none */
};

typedef struct differential {
	const pairing *pairing;
	GPtrArray *rows;
	view *view; /* of those rows, and of the events that both sides sampled */
} differential;

/* As in OProfile, @threshold is of the first column's change. Fails if no column is left. */
differential *differential_new(const pairing *p, const struct row_order *order, double threshold,
			       GPtrArray *warnings, GError **error);
void differential_free(differential *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(differential, differential_free)

/* @row is from the view. */
static inline const struct differential_row *differential_row_of(const struct table_row *row)
{
	return (const struct differential_row *)row;
}
