// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/mark_log.h"

#include "libop/base/util.h"

#define NAME_BLOCK_SIZE 4096

void mark_log_init(struct mark_log *log)
{
	*log = (struct mark_log){
		.marks = g_array_new(false, false, sizeof(struct op_mark)),
		.activities = g_array_new(false, false, sizeof(struct op_activity)),
		.programs =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.names = g_string_chunk_new(NAME_BLOCK_SIZE),
	};
}

void mark_log_clear(struct mark_log *log)
{
	g_array_unref(log->marks);
	g_array_unref(log->activities);
	g_hash_table_unref(log->programs);
	g_string_chunk_free(log->names);
}

void mark_log_add_mark(struct mark_log *log, const struct op_mark *mark)
{
	struct op_mark copy = *mark;

	if (mark->name)
		copy.name = g_string_chunk_insert_const(log->names, mark->name);
	g_array_append_val(log->marks, copy);
}

void mark_log_add_activity(struct mark_log *log, const struct op_activity *activity)
{
	g_array_append_vals(log->activities, activity, 1);
}

void mark_log_note_program(struct mark_log *log, const struct op_hit *hit)
{
	GPtrArray *programs = g_hash_table_lookup(log->programs, GUINT_TO_POINTER(hit->pid));

	if (!hit->application || hit->application->kind == OP_IMAGE_UNKNOWN)
		return;
	if (!programs) {
		programs = g_ptr_array_new();
		g_hash_table_insert(log->programs, GUINT_TO_POINTER(hit->pid), programs);
	}
	if (!g_ptr_array_find(programs, hit->application, NULL))
		g_ptr_array_add(programs, (void *)hit->application);
}

static unsigned int group_of(const struct op_mark *mark)
{
	return mark->kind == OP_MARK_EVENT ? mark->stream : OP_NR_STREAMS;
}

static int compare_marks(const void *left, const void *right)
{
	const struct op_mark *a = left, *b = right;

	return OP_COMPARE(group_of(a), group_of(b)) ?: OP_COMPARE(a->time, b->time);
}

static int compare_activities(const void *left, const void *right)
{
	const struct op_activity *a = left, *b = right;

	return OP_COMPARE(a->start, b->start) ?: OP_COMPARE(b->end, a->end);
}

/* GLib's sort is stable, so marks with the same time stay as their thread made them. */
void mark_log_sort(struct mark_log *log)
{
	g_array_sort(log->marks, compare_marks);
	g_array_sort(log->activities, compare_activities);
}
