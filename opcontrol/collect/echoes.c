// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/echoes.h"

#define MAX_RECENT (1 << 16)

/* Its activities that were open before the recent marks. */
struct thread {
	uint32_t pid, tid;
	GQueue begins; /* the innermost last */
};

struct echoes {
	GHashTable *threads;
	GQueue recent;
	struct op_mark cut; /* its time is never before any mark's */
};

static void free_mark(void *data)
{
	struct op_mark *mark = data;

	g_free((char *)mark->name);
	g_free(mark);
}

static void free_thread(void *data)
{
	struct thread *thread = data;

	g_queue_clear_full(&thread->begins, free_mark);
	g_free(thread);
}

static guint hash_thread(const void *key)
{
	const struct thread *thread = key;

	return thread->pid * 31 + thread->tid;
}

static gboolean equal_threads(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	return a->pid == b->pid && a->tid == b->tid;
}

echoes *echoes_new(void)
{
	echoes *self = g_new0(echoes, 1);

	self->threads = g_hash_table_new_full(hash_thread, equal_threads, free_thread, NULL);
	self->cut.kind = OP_MARK_CUT;
	return self;
}

void echoes_free(echoes *self)
{
	g_hash_table_unref(self->threads);
	g_queue_clear_full(&self->recent, free_mark);
	g_free(self);
}

static struct thread *get_thread(echoes *self, const struct op_mark *mark)
{
	struct thread key = { .pid = mark->pid, .tid = mark->tid };
	struct thread *thread = g_hash_table_lookup(self->threads, &key);

	if (!thread) {
		thread = g_memdup2(&key, sizeof(key));
		g_hash_table_add(self->threads, thread);
	}
	return thread;
}

/* As a report pairs them: a thread's activities nest, and those of scripts may overlap. */
static void end_activity(struct thread *thread, const char *name)
{
	GList *link = thread->begins.tail;

	while (link && !g_str_equal(((struct op_mark *)link->data)->name, name))
		link = link->prev;
	if (!link)
		return;
	while (thread->tid && link->next)
		free_mark(g_queue_pop_tail(&thread->begins));
	free_mark(link->data);
	g_queue_delete_link(&thread->begins, link);
}

static gboolean is_concerned(void *key, void *unused, void *data)
{
	const struct thread *thread = key;
	const struct op_mark *mark = data;

	return !mark->pid || mark->pid == thread->pid;
}

static void settle_oldest(echoes *self)
{
	struct op_mark *mark = g_queue_pop_head(&self->recent);
	struct thread *thread = get_thread(self, mark);

	if (mark->kind == OP_MARK_BEGIN) {
		if (thread->begins.length == OP_MAX_NESTING)
			free_mark(g_queue_pop_head(&thread->begins));
		g_queue_push_tail(&thread->begins, mark);
		return;
	}
	if (mark->kind == OP_MARK_END)
		end_activity(thread, mark->name);
	if (mark->kind != OP_MARK_END || !thread->begins.length)
		g_hash_table_remove(self->threads, thread);
	if (mark->kind != OP_MARK_END && !mark->tid)
		g_hash_table_foreach_remove(self->threads, is_concerned, mark);
	free_mark(mark);
}

void echoes_add(echoes *self, const struct op_mark *mark)
{
	if (mark->kind != OP_MARK_BEGIN && mark->kind != OP_MARK_END &&
	    mark->kind != OP_MARK_LOSS && mark->kind != OP_MARK_RESET)
		return;

	struct op_mark *echo = g_memdup2(mark, sizeof(*mark));

	echo->name = g_strdup(mark->name);
	echo->is_echo = true;
	g_queue_push_tail(&self->recent, echo);
	self->cut.time = MAX(self->cut.time, mark->time);
	if (self->recent.length > MAX_RECENT)
		settle_oldest(self);
}

void echoes_expire(echoes *self, uint64_t time)
{
	while (self->recent.head && ((struct op_mark *)self->recent.head->data)->time < time)
		settle_oldest(self);
}

static bool has_any(const echoes *self)
{
	return self->recent.length || g_hash_table_size(self->threads);
}

void echoes_end_segment(echoes *self, uint64_t time, op_run_writer *writer)
{
	self->cut.time = MAX(self->cut.time, time);
	if (has_any(self))
		op_run_writer_add_mark(writer, &self->cut);
}

static void write_marks(const GQueue *marks, op_run_writer *writer)
{
	for (const GList *link = marks->head; link; link = link->next)
		op_run_writer_add_mark(writer, link->data);
}

void echoes_begin_segment(const echoes *self, op_run_writer *writer)
{
	struct op_mark cut = self->cut;
	GHashTableIter threads;
	struct thread *thread;

	g_hash_table_iter_init(&threads, self->threads);
	while (g_hash_table_iter_next(&threads, (void **)&thread, NULL))
		write_marks(&thread->begins, writer);
	write_marks(&self->recent, writer);
	cut.is_echo = true;
	if (has_any(self))
		op_run_writer_add_mark(writer, &cut);
}
