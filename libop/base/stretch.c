// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/stretch.h"

GArray *op_stretches_new(void)
{
	return g_array_new(false, false, sizeof(struct op_stretch));
}

/* Searches from the end, where most are added. */
void op_stretches_add(GArray *set, struct op_stretch stretch)
{
	guint at = set->len;

	if (!op_stretch_ns(stretch))
		return;
	while (at && op_stretch_at(set, at - 1).start > stretch.end)
		at--;
	while (at && op_stretch_at(set, at - 1).end >= stretch.start) {
		struct op_stretch joined = op_stretch_at(set, --at);

		stretch.start = MIN(stretch.start, joined.start);
		stretch.end = MAX(stretch.end, joined.end);
		g_array_remove_index(set, at);
	}
	g_array_insert_val(set, at, stretch);
}

uint64_t op_stretches_overlap(const GArray *set, struct op_stretch stretch)
{
	uint64_t ns = 0;

	for (guint i = 0; i < set->len; i++)
		ns += op_stretch_ns(op_stretch_common(op_stretch_at(set, i), stretch));
	return ns;
}

bool op_stretches_hold(const GArray *set, uint64_t time)
{
	return op_stretches_overlap(set, (struct op_stretch){ time, time + 1 });
}

struct op_stretch op_stretches_hull(const GArray *set, struct op_stretch stretch)
{
	struct op_stretch hull = { stretch.end, stretch.start };

	for (guint i = 0; i < set->len; i++) {
		struct op_stretch common = op_stretch_common(op_stretch_at(set, i), stretch);

		if (op_stretch_ns(common))
			hull = (struct op_stretch){ MIN(hull.start, common.start), common.end };
	}
	return hull;
}

GArray *op_stretches_common(const GArray *a, const GArray *b)
{
	GArray *common = op_stretches_new();

	for (guint i = 0; i < a->len; i++)
		for (guint j = 0; j < b->len; j++)
			op_stretches_add(common, op_stretch_common(op_stretch_at(a, i),
								   op_stretch_at(b, j)));
	return common;
}
