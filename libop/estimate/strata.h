/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Remembers, in bounded memory, by how much each part of a series was scaled, so that its samples
 * can be weighted alike. Neighbours with about the same scale become one stratum.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct op_stratum {
	uint64_t last_turn;
	double counted, estimate;
};

struct op_strata {
	GArray *list;
	unsigned int cursor;
};

void op_strata_init(struct op_strata *strata);
void op_strata_clear(struct op_strata *strata);

void op_strata_add(struct op_strata *strata, const struct op_stratum *stratum);

/* For turns in ascending order. */
double op_strata_scale(struct op_strata *strata, uint64_t turn);
