// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/census.h"

#include "opcontrol/host/process_status.h"

#define MAX_NAMES 8

void census_begin(struct census *self, const struct target *target)
{
	census_clear(self);
	if (target_is_cpus(target))
		return;
	self->target = target;
	self->living = g_hash_table_new(NULL, NULL);
	self->loading = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	self->escaped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void census_clear(struct census *self)
{
	self->target = NULL;
	g_clear_pointer(&self->living, g_hash_table_unref);
	g_clear_pointer(&self->loading, g_hash_table_unref);
	g_clear_pointer(&self->escaped, g_hash_table_unref);
}

/* The kernel takes the counters from a privileged program as it loads, and reports an exit. */
static struct op_record *note_exit(struct census *self, void *tid)
{
	g_autofree char *name = g_strdup(g_hash_table_lookup(self->loading, tid));

	g_hash_table_remove(self->living, tid);
	g_hash_table_remove(self->loading, tid);
	if (!name || g_hash_table_size(self->escaped) == MAX_NAMES ||
	    !g_hash_table_add(self->escaped, g_strdup(name)))
		return NULL;
	return op_record_lack(
		"'%s' is set-user-ID, otherwise privileged or unreadable, so the kernel kept it and all that it started out of the figures; measure the whole system, or start as the user that it runs as",
		name);
}

static struct op_record *note_change(struct census *self, const struct op_task_event *task)
{
	void *tid = GUINT_TO_POINTER(task->tid);

	if (task->change == OP_TASK_FORK)
		g_hash_table_insert(self->living, tid, GUINT_TO_POINTER(task->pid));
	if (task->change == OP_TASK_EXEC)
		g_hash_table_insert(self->loading, tid, op_printable(task->comm));
	return task->change == OP_TASK_EXIT ? note_exit(self, tid) : NULL;
}

struct op_record *census_add(struct census *self, const struct op_record *record)
{
	if (!self->target)
		return NULL;
	if (record->type == OP_RECORD_MAPPING)
		g_hash_table_remove(self->loading, GUINT_TO_POINTER(record->mapping.tid));
	if (record->type == OP_RECORD_LOSS && record->loss.cause == OP_LOSS_TASK_RECORDS)
		g_hash_table_remove_all(self->loading);
	return record->type == OP_RECORD_TASK ? note_change(self, &record->task) : NULL;
}

static bool lives(pid_t pid, pid_t tid, struct task_stat *stat)
{
	return process_read_stat(pid, tid, stat) && !stat->dead && !process_is_killed(pid);
}

struct op_record *census_end(struct census *self)
{
	struct task_stat stat;
	GHashTableIter each;
	void *tid, *pid;

	if (!self->target)
		return NULL;
	for (unsigned int i = 0; i < target_nr_ids(self->target); i++)
		if (lives(target_id(self->target, i), target_id(self->target, i), &stat))
			return NULL;
	g_hash_table_iter_init(&each, self->living);
	while (g_hash_table_iter_next(&each, &tid, &pid)) {
		if (!lives(GPOINTER_TO_INT(pid), GPOINTER_TO_INT(tid), &stat))
			continue;

		g_autofree char *name = op_printable(stat.comm);

		return op_record_lack(
			"'%s' (process %d) outlived the program that started it, so its later work and that of any others is missing; have the program wait for its children",
			name, GPOINTER_TO_INT(pid));
	}
	return NULL;
}
