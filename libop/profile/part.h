/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts into which --separate=cpu and --separate=thread divide a profile. */
#pragma once

#include "libop/profile/columns.h"

enum op_axis {
	OP_AXIS_CPU,
	OP_AXIS_TGID,
	OP_AXIS_TID,
	OP_NR_AXES
};

/* Stands for every value of an axis that is not separated. */
#define OP_AXIS_ALL UINT32_MAX

struct op_part_sums {
	struct op_scaled scaled;
	struct op_tally sampled;
	uint64_t periods;
};

struct op_part {
	uint32_t at[OP_NR_AXES];
	bool from_samples;	 /* it is not made of whole lanes */
	unsigned int index;	 /* in the profile's list */
	struct op_total *totals; /* one for each column, once the profile is finished */
	unsigned int nr_totals;
	GArray *sums;
};

/* "cpu", "tgid" or "tid". */
const char *op_axis_name(enum op_axis axis);

/* A set that owns its parts. */
GHashTable *op_parts_new(void);
struct op_part *op_parts_get(GHashTable *parts, const uint32_t at[OP_NR_AXES]);
struct op_part_sums *op_part_sums(struct op_part *part, unsigned int column);

/* Works out their totals, after those of the columns, and adds them to @list. */
void op_parts_finish(GHashTable *parts, const struct op_column_set *columns, GPtrArray *list);
