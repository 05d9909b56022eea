// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/queue.h"

/*
 * While the collector or a producer stalls, memory stays bounded, and what is dropped is reported.
 * Samples may take this much. The other records, on which totals and names rest, get as much again.
 */
#define ROOM ((size_t)16 << 20)
#define ROOM_PER_PRODUCER ((size_t)2 << 20)

struct load {
	size_t samples, others; /* in bytes */
};

struct queue {
	GMutex lock;
	GPtrArray *incoming;
	GArray *horizons;
	struct load load; /* of incoming and held together */
	uint64_t lost[OP_NR_LOSS_CAUSES];
	bool lost_slices, told_of_slices; /* in this run */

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

	if (!queue->horizons->len)
		queue->lost_slices = queue->told_of_slices = false;
	return g_array_set_size(queue->horizons, queue->horizons->len + 1)->len - 1;
}

void queue_remove_producers(struct queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	g_array_set_size(queue->horizons, 0);
}

static size_t *part_for(struct load *load, const struct op_record *record)
{
	return record->type == OP_RECORD_SAMPLE ? &load->samples : &load->others;
}

static void admit(struct queue *queue, struct op_record *record)
{
	*part_for(&queue->load, record) += op_record_size(record);
	g_ptr_array_add(queue->incoming, record);
}

/* Notes are few, and always kept. */
static bool has_room_for(struct queue *queue, const struct op_record *record)
{
	return record->type == OP_RECORD_NOTE ||
	       *part_for(&queue->load, record) < ROOM + ROOM_PER_PRODUCER * queue->horizons->len;
}

static void drop(struct queue *queue, struct op_record *record)
{
	if (record->type == OP_RECORD_SAMPLE)
		queue->lost[OP_LOSS_COLLECTOR_BEHIND]++;
	else if (record->type == OP_RECORD_LOSS)
		queue->lost[record->loss.cause] += record->loss.count;
	else if (record->type == OP_RECORD_SLICE)
		queue->lost_slices = true;
	else
		queue->lost[OP_LOSS_TASK_RECORDS]++;
	g_free(record);
}

void queue_push(struct queue *queue, unsigned int producer, GPtrArray *batch, uint64_t horizon)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	for (unsigned int i = 0; i < batch->len; i++) {
		struct op_record *record = g_steal_pointer(&batch->pdata[i]);

		if (has_room_for(queue, record))
			admit(queue, record);
		else
			drop(queue, record);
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

static void report_drops(struct queue *queue)
{
	static const char gap[] =
		"the recording stalled for so long that part of the run is missing from all figures; use a faster --session-dir, or lighten the load";

	for (unsigned int cause = 0; cause < OP_NR_LOSS_CAUSES; cause++) {
		if (queue->lost[cause])
			admit(queue, op_record_loss(op_now(), cause, queue->lost[cause]));
		queue->lost[cause] = 0;
	}
	if (queue->lost_slices && !queue->told_of_slices) {
		admit(queue, op_record_lack("%s", gap));
		queue->told_of_slices = true;
	}
}

static GPtrArray *take_incoming(struct queue *queue, uint64_t *horizon)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
	GPtrArray *records = queue->incoming;

	report_drops(queue);
	queue->incoming = g_ptr_array_new_with_free_func(g_free);
	*horizon = UINT64_MAX;
	for (unsigned int i = 0; i < queue->horizons->len; i++)
		*horizon = MIN(*horizon, g_array_index(queue->horizons, uint64_t, i));
	return records;
}

static void unload(struct queue *queue, const GPtrArray *records)
{
	struct load gone = { 0 };

	for (unsigned int i = 0; i < records->len; i++)
		*part_for(&gone, records->pdata[i]) += op_record_size(records->pdata[i]);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	queue->load.samples -= gone.samples;
	queue->load.others -= gone.others;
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
	unload(queue, records);
	return records;
}
