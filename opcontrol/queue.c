// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/queue.h"

/* Past this many waiting records, samples are dropped and counted: memory stays bounded. */
#define MAX_WAITING 250000

struct queue {
	GMutex lock;
	GPtrArray *incoming;
	GArray *horizons;
	uint64_t dropped;

	GPtrArray *held; /* the consumer's: popped, but past some producer's horizon */
};

struct queue *queue_new(void)
{
	struct queue *queue = g_new0(struct queue, 1);

	g_mutex_init(&queue->lock);
	queue->incoming = g_ptr_array_new_with_free_func(g_free);
	queue->held = g_ptr_array_new_with_free_func(g_free);
	queue->horizons = g_array_new(false, true, sizeof(uint64_t));
	return queue;
}

void queue_free(struct queue *queue)
{
	g_array_unref(queue->horizons);
	g_ptr_array_unref(queue->held);
	g_ptr_array_unref(queue->incoming);
	g_mutex_clear(&queue->lock);
	g_free(queue);
}

unsigned int queue_add_producer(struct queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	return g_array_set_size(queue->horizons, queue->horizons->len + 1)->len - 1;
}

void queue_remove_producers(struct queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	g_array_set_size(queue->horizons, 0);
}

void queue_push(struct queue *queue, unsigned int producer, GPtrArray *batch, uint64_t horizon)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	for (unsigned int i = 0; i < batch->len; i++) {
		struct op_record *record = g_steal_pointer(&batch->pdata[i]);

		if (record->type == OP_RECORD_SAMPLE && queue->incoming->len >= MAX_WAITING) {
			queue->dropped++;
			g_free(record);
		} else {
			g_ptr_array_add(queue->incoming, record);
		}
	}
	g_ptr_array_set_size(batch, 0);
	g_array_index(queue->horizons, uint64_t, producer) = horizon;
}

/* A slice comes after the samples that share its last nanosecond. */
static int compare_records(const void *left, const void *right)
{
	const struct op_record *a = *(struct op_record *const *)left;
	const struct op_record *b = *(struct op_record *const *)right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->type == OP_RECORD_SLICE) - (b->type == OP_RECORD_SLICE);
}

static GPtrArray *take_incoming(struct queue *queue, uint64_t *horizon)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
	GPtrArray *records = queue->incoming;

	queue->incoming = g_ptr_array_new_with_free_func(g_free);
	if (queue->dropped)
		g_ptr_array_add(records,
				op_record_loss(op_now(), OP_LOSS_COLLECTOR_BEHIND, queue->dropped));
	queue->dropped = 0;

	*horizon = UINT64_MAX;
	for (unsigned int i = 0; i < queue->horizons->len; i++)
		*horizon = MIN(*horizon, g_array_index(queue->horizons, uint64_t, i));
	return records;
}

GPtrArray *queue_pop(struct queue *queue)
{
	GPtrArray *records = queue->held;
	uint64_t horizon;

	g_ptr_array_extend_and_steal(records, take_incoming(queue, &horizon));
	g_ptr_array_sort(records, compare_records);

	unsigned int ready = records->len;

	while (ready && ((struct op_record *)records->pdata[ready - 1])->time > horizon)
		ready--;
	queue->held = g_ptr_array_new_with_free_func(g_free);
	for (unsigned int i = ready; i < records->len; i++)
		g_ptr_array_add(queue->held, g_steal_pointer(&records->pdata[i]));
	g_ptr_array_set_size(records, (int)ready);
	return records;
}
