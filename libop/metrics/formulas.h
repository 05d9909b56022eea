/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks metrics of the vendor's table for a recording, with the events that they need. */
#pragma once

#include "libop/events/catalogue.h"

#define OP_TOPDOWN_PRESET "topdown"

struct op_formula_choice {
	op_catalogue *catalogue;
	/* These are added to. */
	struct op_event_list *events;
	struct op_formula_list *formulas;
	GPtrArray *notes;
};

/* Whether the table has a metric or a group called @name, in any letter case. */
bool op_formulas_know(op_catalogue *catalogue, const char *name);

/*
 * @name is that of a metric, of a group, or OP_TOPDOWN_PRESET. Of several metrics it takes those
 * that fit and that the machine can count, with a note on the others. Fails if that leaves none.
 */
bool op_formulas_choose(const struct op_formula_choice *choice, const char *name, GError **error);
