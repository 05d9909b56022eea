// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/queue.h"

/*
 * While the collector or a producer stalls, memory stays bounded, and what is dropped is reported.
 * Samples must outlast the reading of a large binary's names on a busy machine. The other records,
 * on which totals and names rest, have a room of their own.
 */
#define SAMPLE_ROOM ((size_t)64 << 20)
#define OTHER_ROOM ((size_t)16 << 20)
#define ROOM_PER_PRODUCER ((size_t)2 << 20)

/* Copies of stacks have their own room. Without one, a sample only loses callers. */
#define COPY_ROOM ((size_t)64 << 20)

#define DIGIT_BITS 10
#define RADIX (1 << DIGIT_BITS)

struct load {
	size_t samples, copies, others; /* in bytes */
};

/* All that is needed to merge a record, which is out of the cache by then. */
struct entry {
	uint64_t time;
	struct op_record *record;
	uint32_t size; /* without the copy of a stack */
	uint16_t copy_size;
	uint8_t type;
};

struct queue {
	GMutex lock;
	GArray *incoming; /* of struct entry, as are the consumer's two */
	GArray *horizons;
	struct load load; /* of incoming and held together */
	uint64_t lost[OP_NR_LOSS_CAUSES];
	bool lost_slices, told_of_slices; /* in this run */

	GArray *held;  /* popped, but past some producer's horizon */
	GArray *spare; /* empty, but keeps its room */
};

struct queue *queue_new(void)
{
	struct queue *queue = g_new0(struct queue, 1);

	g_mutex_init(&queue->lock);
	queue->incoming = g_array_new(false, false, sizeof(struct entry));
	queue->held = g_array_new(false, false, sizeof(struct entry));
	queue->spare = g_array_new(false, false, sizeof(struct entry));
	queue->horizons = g_array_new(false, true, sizeof(uint64_t));
	return queue;
}

static struct entry *entry_at(const GArray *entries, guint index)
{
	return &g_array_index(entries, struct entry, index);
}

static void free_entries(GArray *entries)
{
	for (guint i = 0; i < entries->len; i++)
		g_free(entry_at(entries, i)->record);
	g_array_unref(entries);
}

void queue_free(struct queue *queue)
{
	g_array_unref(queue->horizons);
	free_entries(queue->spare);
	free_entries(queue->held);
	free_entries(queue->incoming);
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

static size_t *part_for(struct load *load, enum op_record_type type)
{
	return type == OP_RECORD_SAMPLE ? &load->samples : &load->others;
}

static void add_load(struct load *load, const struct entry *entry)
{
	*part_for(load, entry->type) += entry->size;
	load->copies += entry->copy_size;
}

static uint32_t copy_size_of(const struct op_record *record)
{
	return record->type == OP_RECORD_SAMPLE ? record->sample.user.size : 0;
}

static struct op_record *without_copy(struct op_record *record)
{
	g_autofree struct op_record *old = record;

	old->sample.user.size = 0;
	return op_record_sample(old->time, &old->sample);
}

static void admit(struct queue *queue, struct op_record *record)
{
	if (copy_size_of(record) && queue->load.copies >= COPY_ROOM)
		record = without_copy(record);

	struct entry entry = { record->time, record, op_record_size(record) - copy_size_of(record),
			       copy_size_of(record), record->type };

	add_load(&queue->load, &entry);
	g_array_append_val(queue->incoming, entry);
}

/* Notes are few, and always kept. */
static bool has_room_for(struct queue *queue, const struct op_record *record)
{
	size_t room = record->type == OP_RECORD_SAMPLE ? SAMPLE_ROOM : OTHER_ROOM;

	return record->type == OP_RECORD_NOTE ||
	       *part_for(&queue->load, record->type) <
		       room + ROOM_PER_PRODUCER * queue->horizons->len;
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

static void swap(GArray **a, GArray **b)
{
	GArray *first = *a;

	*a = *b;
	*b = first;
}

/* A slice comes after the samples that share its last nanosecond. */
static uint64_t key_of(const struct entry *entry)
{
	return entry->time << 1 | (entry->type == OP_RECORD_SLICE);
}

static void sort_by_digit(const GArray *from, GArray *to, unsigned int shift)
{
	guint places[RADIX + 1] = { 0 };

	g_array_set_size(to, from->len);
	for (guint i = 0; i < from->len; i++)
		places[(key_of(entry_at(from, i)) >> shift) % RADIX + 1]++;
	for (guint digit = 1; digit < RADIX; digit++)
		places[digit] += places[digit - 1];
	for (guint i = 0; i < from->len; i++)
		*entry_at(to, places[(key_of(entry_at(from, i)) >> shift) % RADIX]++) =
			*entry_at(from, i);
}

/* By radix: it is stable, and the times of one pop differ in only three digits or so. */
static void sort_held(struct queue *queue)
{
	uint64_t differing = 0;

	for (guint i = 1; i < queue->held->len; i++)
		differing |= key_of(entry_at(queue->held, i)) ^ key_of(entry_at(queue->held, 0));
	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!((differing >> shift) % RADIX))
			continue;
		sort_by_digit(queue->held, queue->spare, shift);
		swap(&queue->held, &queue->spare);
	}
	g_array_set_size(queue->spare, 0);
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

/* Into the spare array. Returns the time that all producers have passed. */
static uint64_t take_incoming(struct queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
	uint64_t horizon = UINT64_MAX;

	report_drops(queue);
	swap(&queue->incoming, &queue->spare);
	for (unsigned int i = 0; i < queue->horizons->len; i++)
		horizon = MIN(horizon, g_array_index(queue->horizons, uint64_t, i));
	return horizon;
}

static void unload(struct queue *queue, struct load gone)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	queue->load.samples -= gone.samples;
	queue->load.copies -= gone.copies;
	queue->load.others -= gone.others;
}

GPtrArray *queue_pop(struct queue *queue)
{
	uint64_t horizon = take_incoming(queue);

	g_array_append_vals(queue->held, queue->spare->data, queue->spare->len);
	sort_held(queue);

	GPtrArray *records = g_ptr_array_new_full(queue->held->len, g_free);
	struct load gone = { 0 };

	for (guint i = 0; i < queue->held->len && entry_at(queue->held, i)->time <= horizon; i++) {
		const struct entry *entry = entry_at(queue->held, i);

		add_load(&gone, entry);
		g_ptr_array_add(records, entry->record);
	}
	if (records->len)
		g_array_remove_range(queue->held, 0, records->len);
	unload(queue, gone);
	return records;
}
