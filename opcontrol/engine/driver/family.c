// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/family.h"

void family_init(struct family *self)
{
	*self = (struct family){
		.incoming = g_ptr_array_new_with_free_func(g_free),
		.loading = g_hash_table_new(NULL, NULL),
	};
}

void family_clear(struct family *self)
{
	g_clear_pointer(&self->incoming, g_ptr_array_unref);
	g_clear_pointer(&self->processes, g_hash_table_unref);
	g_clear_pointer(&self->loading, g_hash_table_unref);
}

void family_begin(struct family *self, const struct target *target)
{
	g_ptr_array_set_size(self->incoming, 0);
	g_hash_table_remove_all(self->loading);
	if (target_is_cpus(target))
		return;
	self->missed_births = self->processes;
	if (!self->processes)
		self->processes = g_hash_table_new(NULL, NULL);
	for (unsigned int i = 0; i < target_nr_ids(target); i++)
		g_hash_table_add(self->processes, GINT_TO_POINTER(target_id(target, i)));
}

static bool has(const struct family *self, uint32_t pid)
{
	return !self->processes || g_hash_table_contains(self->processes, GUINT_TO_POINTER(pid));
}

/* As in the driver, a birth decides what a pid stands for from then on. */
static bool note_birth(struct family *self, const struct op_task_event *task)
{
	bool ours = has(self, task->parent_pid);

	if (self->processes && ours)
		g_hash_table_add(self->processes, GUINT_TO_POINTER(task->pid));
	else if (self->processes)
		g_hash_table_remove(self->processes, GUINT_TO_POINTER(task->pid));
	return ours;
}

static bool keeps_change(struct family *self, const struct op_task_event *task)
{
	void *tid = GUINT_TO_POINTER(task->tid);

	if (task->change == OP_TASK_FORK)
		return note_birth(self, task);
	if (task->change == OP_TASK_EXEC)
		g_hash_table_add(self->loading, tid);
	/* The kernel reports an exit as a set-user-ID program loads, yet the driver follows it. */
	if (task->change == OP_TASK_EXIT && g_hash_table_remove(self->loading, tid))
		return false;
	return self->missed_births || has(self, task->pid);
}

static bool keeps(struct family *self, const struct op_record *record)
{
	switch (record->type) {
	case OP_RECORD_TASK:
		return keeps_change(self, &record->task);
	case OP_RECORD_MAPPING:
		g_hash_table_remove(self->loading, GUINT_TO_POINTER(record->mapping.tid));
		return self->missed_births || has(self, record->mapping.pid);
	case OP_RECORD_LOSS:
		self->missed_births = true;
		return true;
	default:
		return true;
	}
}

void family_sift(struct family *self, uint64_t now, GPtrArray *records)
{
	struct op_record **incoming = (struct op_record **)self->incoming->pdata;
	unsigned int done = 0;

	op_records_sort(self->incoming);
	for (; done < self->incoming->len && incoming[done]->time <= now; done++)
		if (keeps(self, incoming[done]))
			g_ptr_array_add(records, g_steal_pointer(&incoming[done]));
	g_ptr_array_remove_range(self->incoming, 0, done);
}
