/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The encoding of a block of marks, which depends on no other. */
#pragma once

#include "libop/base/varint.h"
#include "libop/model/mark.h"

#define OP_BLOCK_MAX_MARKS (1 << 16)

enum {
	OP_MARKS_KINDS,
	OP_MARKS_TASKS,
	OP_MARKS_TIMES,
	OP_MARKS_VALUES,
	OP_MARKS_NAME_INDEXES,
	OP_MARKS_NAMES,
	OP_NR_MARKS_COLUMNS
};

/* What the next mark is written against. */
struct op_mark_bases {
	uint64_t time, values[OP_NR_STREAMS];
	uint32_t pid, tid;
};

struct op_mark_encoder {
	GString *columns[OP_NR_MARKS_COLUMNS];
	GHashTable *name_indexes;
	struct op_mark_bases bases;
	unsigned int nr_marks;
};

void op_mark_encoder_init(struct op_mark_encoder *encoder);
void op_mark_encoder_clear(struct op_mark_encoder *encoder);
void op_mark_encoder_add(struct op_mark_encoder *encoder, const struct op_mark *mark);

/* Once its columns have been emptied into a block. */
void op_mark_encoder_restart(struct op_mark_encoder *encoder);

/* Appends to @marks, whose names then point into @columns. */
bool op_marks_decode(struct op_cursor *columns, GArray *marks);
