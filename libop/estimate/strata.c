// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/strata.h"

#include <math.h>
#include <stdbool.h>

#define TOLERANCE 0.1
#define MAX_STRATA 256

void op_strata_init(struct op_strata *strata)
{
	*strata = (struct op_strata){ g_array_new(false, false, sizeof(struct op_stratum)), 0 };
}

void op_strata_clear(struct op_strata *strata)
{
	g_array_unref(strata->list);
}

static struct op_stratum *at(GArray *list, unsigned int index)
{
	return &g_array_index(list, struct op_stratum, index);
}

static double scale_at(GArray *list, unsigned int index)
{
	return at(list, index)->estimate / at(list, index)->counted;
}

static double distance_to_next(GArray *list, unsigned int index)
{
	return fabs(log(scale_at(list, index) / scale_at(list, index + 1)));
}

static void merge_with_next(GArray *list, unsigned int index)
{
	at(list, index + 1)->counted += at(list, index)->counted;
	at(list, index + 1)->estimate += at(list, index)->estimate;
	g_array_remove_index(list, index);
}

void op_strata_add(struct op_strata *strata, const struct op_stratum *stratum)
{
	GArray *list = strata->list;

	if (!stratum->counted)
		return;
	g_array_append_vals(list, stratum, 1);
	if (list->len < 2)
		return;

	unsigned int closest = list->len - 2;

	if (distance_to_next(list, closest) > TOLERANCE) {
		if (list->len <= MAX_STRATA)
			return;
		for (unsigned int i = 0; i + 1 < list->len; i++)
			if (distance_to_next(list, i) < distance_to_next(list, closest))
				closest = i;
	}
	merge_with_next(list, closest);
}

double op_strata_scale(struct op_strata *strata, uint64_t turn)
{
	GArray *list = strata->list;

	if (!list->len)
		return 1;
	while (strata->cursor + 1 < list->len && at(list, strata->cursor)->last_turn < turn)
		strata->cursor++;
	return scale_at(list, strata->cursor);
}
