// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/mark_codec.h"

#include "libop/store/block.h"

#define KIND_MASK 0x0f
#define STREAM_SHIFT 4
#define OTHER_TASK 0x40
#define ECHO 0x80

static bool has_name(enum op_mark_kind kind)
{
	return kind == OP_MARK_BEGIN || kind == OP_MARK_END || kind == OP_MARK_NAME;
}

void op_mark_encoder_init(struct op_mark_encoder *encoder)
{
	*encoder = (struct op_mark_encoder){
		.name_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	op_columns_init(encoder->columns, OP_NR_MARKS_COLUMNS);
}

void op_mark_encoder_clear(struct op_mark_encoder *encoder)
{
	op_columns_clear(encoder->columns, OP_NR_MARKS_COLUMNS);
	g_hash_table_unref(encoder->name_indexes);
}

static void put_name(struct op_mark_encoder *encoder, const char *name)
{
	void *index;

	if (!g_hash_table_lookup_extended(encoder->name_indexes, name, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(encoder->name_indexes));
		g_hash_table_insert(encoder->name_indexes, g_strdup(name), index);
		op_put_name(encoder->columns[OP_MARKS_NAMES], name);
	}
	op_put_varint(encoder->columns[OP_MARKS_NAME_INDEXES], GPOINTER_TO_UINT(index));
}

void op_mark_encoder_add(struct op_mark_encoder *encoder, const struct op_mark *mark)
{
	struct op_mark_bases *bases = &encoder->bases;
	GString **columns = encoder->columns;
	bool other_task = mark->pid != bases->pid || mark->tid != bases->tid;
	unsigned int stream = mark->stream % OP_NR_STREAMS;

	op_put_byte(columns[OP_MARKS_KINDS], mark->kind | stream << STREAM_SHIFT |
						     (other_task ? OTHER_TASK : 0) |
						     (mark->is_echo ? ECHO : 0));
	if (other_task) {
		op_put_varint(columns[OP_MARKS_TASKS], bases->pid = mark->pid);
		op_put_varint(columns[OP_MARKS_TASKS], bases->tid = mark->tid);
	}
	op_put_delta(columns[OP_MARKS_TIMES], mark->time, bases->time);
	bases->time = mark->time;
	if (has_name(mark->kind)) {
		put_name(encoder, mark->name);
	} else {
		op_put_delta(columns[OP_MARKS_VALUES], mark->value, bases->values[stream]);
		bases->values[stream] = mark->value;
	}
	encoder->nr_marks++;
}

void op_mark_encoder_restart(struct op_mark_encoder *encoder)
{
	g_hash_table_remove_all(encoder->name_indexes);
	encoder->bases = (struct op_mark_bases){ 0 };
	encoder->nr_marks = 0;
}

static const char *get_name(struct op_cursor *columns, GPtrArray *names)
{
	uint64_t index = op_get_at_most(&columns[OP_MARKS_NAME_INDEXES], names->len);

	if (index == names->len)
		g_ptr_array_add(names, (void *)op_get_name(&columns[OP_MARKS_NAMES]));
	return names->pdata[index];
}

static struct op_mark get_mark(struct op_cursor *columns, struct op_mark_bases *bases,
			       GPtrArray *names)
{
	uint8_t byte = op_get_byte(&columns[OP_MARKS_KINDS]);
	struct op_mark mark = {
		.kind = byte & KIND_MASK,
		.stream = (byte >> STREAM_SHIFT) % OP_NR_STREAMS,
		.is_echo = byte & ECHO,
	};

	if (byte & OTHER_TASK) {
		bases->pid = op_get_u32(&columns[OP_MARKS_TASKS]);
		bases->tid = op_get_u32(&columns[OP_MARKS_TASKS]);
	}
	mark.pid = bases->pid;
	mark.tid = bases->tid;
	mark.time = bases->time = op_get_delta(&columns[OP_MARKS_TIMES], bases->time);
	if (has_name(mark.kind))
		mark.name = get_name(columns, names);
	else
		mark.value = bases->values[mark.stream] =
			op_get_delta(&columns[OP_MARKS_VALUES], bases->values[mark.stream]);
	return mark;
}

bool op_marks_decode(struct op_cursor *columns, GArray *marks)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct op_mark_bases bases = { 0 };

	if (op_cursor_left(&columns[OP_MARKS_KINDS]) > OP_BLOCK_MAX_MARKS)
		return false;
	while (op_cursor_left(&columns[OP_MARKS_KINDS])) {
		struct op_mark mark = get_mark(columns, &bases, names);

		if (mark.kind >= OP_NR_MARK_KINDS)
			return false;
		g_array_append_val(marks, mark);
	}
	return op_cursors_done(columns, OP_NR_MARKS_COLUMNS);
}
