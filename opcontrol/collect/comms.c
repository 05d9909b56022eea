// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/comms.h"

#include <string.h>

/* Some programs name each thread anew. A pair that is forgotten is only stored again. */
#define MAX_PAIRS 4096

/* Padded with zeroes, to be compared as bytes. */
struct name {
	char text[OP_COMM_SIZE];
};

struct thread {
	uint32_t pid;
	struct name name, after_exec;
	uint64_t ended; /* 0 while it runs */
};

struct pair {
	struct name process, thread;
};

struct comms {
	GHashTable *threads; /* by tid */
	GHashTable *numbers; /* by pair */
	uint32_t last_number;
};

static guint hash_pair(const void *key)
{
	const struct pair *pair = key;

	return g_str_hash(pair->process.text) * 31 + g_str_hash(pair->thread.text);
}

static gboolean equal_pairs(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct pair));
}

comms *comms_new(void)
{
	comms *self = g_new0(comms, 1);

	self->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	self->numbers = g_hash_table_new_full(hash_pair, equal_pairs, g_free, NULL);
	return self;
}

void comms_free(comms *self)
{
	g_hash_table_unref(self->threads);
	g_hash_table_unref(self->numbers);
	g_free(self);
}

/* Numbers go on rising, since samples that wait for their slice keep theirs. */
void comms_begin_run(comms *self)
{
	g_hash_table_remove_all(self->numbers);
}

/* Not an earlier owner of the tid in another process. */
static struct thread *find(const comms *self, uint32_t pid, uint32_t tid)
{
	struct thread *thread = g_hash_table_lookup(self->threads, GUINT_TO_POINTER(tid));

	return thread && thread->pid == pid ? thread : NULL;
}

static struct name name_of(const comms *self, uint32_t pid, uint32_t tid)
{
	const struct thread *thread = find(self, pid, tid);

	return thread ? thread->name : (struct name){ 0 };
}

void comms_change(comms *self, const struct op_task_event *task, uint64_t time)
{
	struct thread thread = { .pid = task->pid };
	struct thread *old = find(self, task->pid, task->tid);

	switch (task->change) {
	case OP_TASK_FORK:
		thread.name = name_of(self, task->parent_pid, task->parent_tid);
		break;
	case OP_TASK_EXEC:
		thread.name = name_of(self, task->pid, task->tid);
		g_strlcpy(thread.after_exec.text, task->comm, OP_COMM_SIZE);
		break;
	case OP_TASK_PRESENT:
	case OP_TASK_RENAME:
		g_strlcpy(thread.name.text, task->comm, OP_COMM_SIZE);
		break;
	case OP_TASK_EXIT:
		if (old)
			old->ended = time;
		return;
	}
	g_hash_table_insert(self->threads, GUINT_TO_POINTER(task->tid),
			    g_memdup2(&thread, sizeof(thread)));
}

void comms_note_mapping(comms *self, uint32_t pid)
{
	struct thread *leader = find(self, pid, pid);

	if (leader && *leader->after_exec.text)
		*leader = (struct thread){ .pid = pid, .name = leader->after_exec };
}

void comms_expire(comms *self, const processes *known, uint64_t time)
{
	GHashTableIter iter;
	void *tid, *value;

	g_hash_table_iter_init(&iter, self->threads);
	while (g_hash_table_iter_next(&iter, &tid, &value)) {
		const struct thread *thread = value;
		/* A leader names its process for as long as that lasts. */
		bool is_over = thread->ended && time > thread->ended + EXIT_GRACE_NS &&
			       GPOINTER_TO_UINT(tid) != thread->pid;

		if (is_over || !processes_find(known, thread->pid))
			g_hash_table_iter_remove(&iter);
	}
}

uint32_t comms_mention(comms *self, uint32_t pid, uint32_t tid, op_run_writer *writer)
{
	struct pair pair = { name_of(self, pid, pid), name_of(self, pid, tid) };
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(self->numbers, &pair));

	if (number)
		return number;
	if (g_hash_table_size(self->numbers) == MAX_PAIRS)
		g_hash_table_remove_all(self->numbers);
	number = ++self->last_number;
	g_hash_table_insert(self->numbers, g_memdup2(&pair, sizeof(pair)),
			    GUINT_TO_POINTER(number));
	op_run_writer_add_comms(writer, number,
				(struct op_comms){ pair.process.text, pair.thread.text });
	return number;
}
