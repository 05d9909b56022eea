/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tally for each column. Columns can appear with any run, so the list grows. */
#pragma once

#include "libop/profile/visitor.h"

/* Starts zeroed. */
struct tallies {
	unsigned int length;
	struct op_tally *at;
};

static inline void tallies_add(struct tallies *tallies, const struct op_hit *hit)
{
	if (hit->column >= tallies->length) {
		tallies->at = g_renew(struct op_tally, tallies->at, hit->column + 1);
		while (tallies->length <= hit->column)
			tallies->at[tallies->length++] = (struct op_tally){ 0 };
	}
	op_tally_add(&tallies->at[hit->column], &hit->weight);
}

static inline struct tallies tallies_copy(const struct tallies *from)
{
	return (struct tallies){ from->length,
				 g_memdup2(from->at, from->length * sizeof(*from->at)) };
}

static inline void tallies_clear(struct tallies *tallies)
{
	g_free(tallies->at);
}
