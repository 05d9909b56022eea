// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/sieve.h"

/* The tasks' clocks may miss one part in this many of the time. */
#define TOLERANCE 50

/* In periods missed: a few births are not worth interrupting every CPU for. */
#define WANTED_FROM 8
#define MEMORY 16

struct life {
	uint64_t birth, exit;
};

void sieve_init(struct sieve *self)
{
	*self = (struct sieve){ .tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void sieve_clear(struct sieve *self)
{
	g_hash_table_unref(self->tasks);
}

static struct life *life_of(struct sieve *self, uint32_t tid)
{
	struct life *life = g_hash_table_lookup(self->tasks, GUINT_TO_POINTER(tid));

	if (!life) {
		life = g_new0(struct life, 1);
		g_hash_table_insert(self->tasks, GUINT_TO_POINTER(tid), life);
	}
	return life;
}

void sieve_admit(struct sieve *self, uint32_t tid)
{
	life_of(self, tid);
}

/* Records of different CPUs come in any order, and an exec may take over a dead leader's id. */
static void note_change(struct sieve *self, const struct op_task_event *task, uint64_t time)
{
	if (task->change == OP_TASK_RENAME)
		return;

	struct life *life = life_of(self, task->tid);

	if (task->change == OP_TASK_EXIT)
		life->exit = MAX(life->exit, time);
	else
		life->birth = MAX(life->birth, time);
}

static bool ended_before(const struct life *life, uint64_t time)
{
	return life->exit > life->birth && life->exit < time;
}

void sieve_swap(struct sieve *self, struct sieve *other)
{
	GHashTable *tasks = self->tasks;

	self->tasks = other->tasks;
	other->tasks = tasks;
}

bool sieve_knows(const struct sieve *self, uint32_t tid)
{
	return g_hash_table_contains(self->tasks, GUINT_TO_POINTER(tid));
}

bool sieve_holds(const struct sieve *self, uint32_t tid, uint64_t time)
{
	const struct life *life = g_hash_table_lookup(self->tasks, GUINT_TO_POINTER(tid));

	return life && !ended_before(life, time);
}

static bool concerns_target(const struct sieve *self, const struct op_record *record)
{
	if (record->type == OP_RECORD_MAPPING)
		return sieve_holds(self, record->mapping.tid, record->time);
	if (record->type != OP_RECORD_TASK)
		return false;
	if (record->task.change == OP_TASK_FORK)
		return sieve_holds(self, record->task.parent_tid, record->time);
	return sieve_knows(self, record->task.tid);
}

void sieve_screen(struct sieve *self, GPtrArray *news, uint64_t horizon, GPtrArray *records)
{
	unsigned int done = 0;

	op_records_sort(news);
	for (; done < news->len; done++) {
		const struct op_record *record = news->pdata[done];

		if (record->time > horizon)
			break;
		if (!concerns_target(self, record))
			continue;
		if (record->type == OP_RECORD_TASK)
			note_change(self, &record->task, record->time);
		g_ptr_array_add(records, g_steal_pointer(&news->pdata[done]));
	}
	g_ptr_array_remove_range(news, 0, done);
}

static gboolean is_forgotten(void *tid, void *life, void *time)
{
	return ended_before(life, *(const uint64_t *)time);
}

void sieve_follow(struct sieve *self, const GPtrArray *records, const struct op_slice *slice,
		  uint64_t period_ns)
{
	uint64_t missed_ns = self->missed_ns, start = slice->start;
	bool changed = false;

	for (unsigned int i = 0; i < records->len; i++) {
		const struct op_record *record = records->pdata[i];

		if (record->type != OP_RECORD_TASK)
			continue;
		note_change(self, &record->task, record->time);
		missed_ns += record->task.change == OP_TASK_FORK ? period_ns / 2 : 0;
		changed = true;
	}
	if (changed)
		g_hash_table_foreach_remove(self->tasks, is_forgotten, &start);

	/* A target that sleeps must not keep the CPUs sampling. */
	uint64_t tolerable_ns = MAX(slice->ns, slice->end - slice->start) / TOLERANCE;

	self->missed_ns = MIN(missed_ns - MIN(missed_ns, tolerable_ns), MEMORY * period_ns);
	self->wanted = self->missed_ns > (self->wanted ? 0 : WANTED_FROM * period_ns);
}

void sieve_sift(const struct sieve *self, GPtrArray *samples)
{
	for (unsigned int i = samples->len; i--;) {
		const struct op_record *record = samples->pdata[i];

		if (!sieve_holds(self, record->sample.tid, record->time))
			g_ptr_array_remove_index(samples, i);
	}
}
