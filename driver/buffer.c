// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A writer claims words by moving the head, fills them, and stores the record's first word last.
 * The reader stops at a first word of zero, and zeroes what it has read. So writers that interrupt
 * one another, up to NMIs, need no lock.
 */
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "buffer.h"
#include "plan.h"

#define WORD sizeof(u64)
#define SAMPLE_WORDS (sizeof(struct oprofile_sample) / WORD + 2) /* with a frame and a cgroup */
#define RECORD_WORDS (OPROFILE_MAX_RECORD_SIZE / WORD)
#define MEMORY_FRACTION 8

/* Positions count words and never wrap; only indexing does. */
struct ring {
	atomic_long_t head;
	unsigned long tail ____cacheline_aligned;
	u64 words[] ____cacheline_aligned;
};

static DEFINE_PER_CPU(struct ring *, rings);

/* Constant while the buffer is open. */
static unsigned long ring_words, room[OP_NR_URGENCIES], wake_level, read_words;
static struct pid_namespace *pid_namespace;

/* Only grows while the buffer is open, because records of that size may be waiting. */
static size_t largest_record;

static DECLARE_WAIT_QUEUE_HEAD(reader_wait);
static bool ready, stopped;

/* The opener's threads and children share its file. */
static DEFINE_MUTEX(read_lock);
static unsigned int first_to_read;

static void wake_from_irq_work(struct irq_work *work)
{
	wake_up_interruptible_poll(&reader_wait, EPOLLIN | EPOLLRDNORM);
}

static DEFINE_IRQ_WORK(wake_work, wake_from_irq_work);

void op_buffer_wake(void)
{
	WRITE_ONCE(ready, true);
	wake_from_irq_work(NULL);
}

void op_buffer_set_stopped(bool now_stopped)
{
	/* A reader that sees the stop also sees the last records: pairs with read_once(). */
	smp_store_release(&stopped, now_stopped);
	wake_from_irq_work(NULL);
}

int op_buffer_open(void)
{
	unsigned long sample_words = op_settings.cpu_buffer_size * SAMPLE_WORDS;
	unsigned long watershed = op_settings.buffer_watershed;

	read_words = op_settings.buffer_size;
	if (watershed >= read_words)
		return op_refuse(-EINVAL, "buffer_watershed must be less than buffer_size");
	ring_words = roundup_pow_of_two(sample_words + sample_words / 8 + 2 * RECORD_WORDS);
	if (PFN_UP(ring_words * WORD) * num_present_cpus() > totalram_pages() / MEMORY_FRACTION)
		return op_refuse(-ENOMEM, "the buffers would take over an eighth of memory");

	room[OP_URGENCY_SAMPLE] = sample_words;
	room[OP_URGENCY_SLICE] = ring_words - RECORD_WORDS;
	room[OP_URGENCY_LAST_SLICE] = ring_words;
	wake_level = min(sample_words / 2, (read_words - watershed) / num_online_cpus());
	pid_namespace = get_pid_ns(task_active_pid_ns(current));
	largest_record = OPROFILE_MAX_RECORD_SIZE;
	WRITE_ONCE(ready, false);
	WRITE_ONCE(stopped, false);
	return 0;
}

int op_buffer_allow_records(size_t size)
{
	if (size / WORD > min(room[OP_URGENCY_SAMPLE], read_words))
		return op_refuse(-ENOSPC, "a sample may not fit; raise the sizes of the buffers");
	WRITE_ONCE(largest_record, max(largest_record, size));
	return 0;
}

void op_buffer_close(void)
{
	unsigned int cpu;

	irq_work_sync(&wake_work);
	for_each_possible_cpu(cpu) {
		vfree(per_cpu(rings, cpu));
		per_cpu(rings, cpu) = NULL;
	}
	put_pid_ns(pid_namespace);
}

int op_buffer_add_cpu(unsigned int cpu)
{
	struct ring *ring = per_cpu(rings, cpu);

	if (!ring)
		ring = vzalloc_node(struct_size(ring, words, ring_words), cpu_to_node(cpu));
	if (!ring)
		return op_refuse(-ENOMEM, "no memory for a buffer; lower cpu_buffer_size");
	/* The reader must find it zeroed: pairs with read_ring(). */
	smp_store_release(per_cpu_ptr(&rings, cpu), ring);
	return 0;
}

struct pid_namespace *op_buffer_pid_namespace(void)
{
	return pid_namespace;
}

static u64 *word_at(struct ring *ring, unsigned long position)
{
	return &ring->words[position & (ring_words - 1)];
}

/* Of @length words from @position, those that come before the ring wraps. */
static unsigned long words_before_end(unsigned long position, unsigned long length)
{
	return min(length, ring_words - (position & (ring_words - 1)));
}

static void fill(struct ring *ring, unsigned long position, const u64 *words, unsigned long length)
{
	unsigned long before_end = words_before_end(position, length);

	memcpy(word_at(ring, position), words, before_end * WORD);
	memcpy(ring->words, words + before_end, (length - before_end) * WORD);
}

static bool write_record(const struct oprofile_record *record, enum op_urgency urgency)
{
	struct ring *ring = per_cpu(rings, record->cpu);
	long length = record->size / WORD, head = atomic_long_read(&ring->head), used;
	const u64 *words = (const u64 *)record;

	do {
		/* The reader has zeroed all before the tail: pairs with read_ring(). */
		used = head + length - smp_load_acquire(&ring->tail);
		if (used > (long)room[urgency])
			return false;
	} while (!atomic_long_try_cmpxchg(&ring->head, &head, head + length));

	fill(ring, head + 1, words + 1, length - 1);
	/* The rest of the record is visible before its first word: pairs with whole_records(). */
	smp_store_release(word_at(ring, head), words[0]);

	/* NMIs and the scheduler's tracepoints cannot wake a task themselves. */
	if (used >= (long)wake_level && !READ_ONCE(ready)) {
		WRITE_ONCE(ready, true);
		irq_work_queue(&wake_work);
	}
	return true;
}

/* A writer that slept on an unfinished record would hold up the reader. */
bool op_buffer_write(const struct oprofile_record *record, enum op_urgency urgency)
{
	bool written;

	preempt_disable_notrace();
	written = write_record(record, urgency);
	preempt_enable_notrace();
	return written;
}

/* The length of the finished records that fit into @limit words. */
static unsigned long whole_records(struct ring *ring, unsigned long limit)
{
	unsigned long length = 0;

	while (length < ring_words) {
		/* Pairs with write_record(). */
		u64 first = smp_load_acquire(word_at(ring, ring->tail + length));
		struct oprofile_record record;

		if (!first)
			break;
		memcpy(&record, &first, WORD);
		if (length + record.size / WORD > limit) {
			WRITE_ONCE(ready, true);
			break;
		}
		length += record.size / WORD;
	}
	return length;
}

/* Returns the words read. */
static long read_ring(unsigned int cpu, u64 __user *to, unsigned long limit)
{
	/* Pairs with op_buffer_add_cpu(). */
	struct ring *ring = smp_load_acquire(per_cpu_ptr(&rings, cpu));
	unsigned long length = ring ? whole_records(ring, limit) : 0, before_end;
	u64 *from;

	if (!length)
		return 0;
	from = word_at(ring, ring->tail);
	before_end = words_before_end(ring->tail, length);
	if (copy_to_user(to, from, before_end * WORD) ||
	    copy_to_user(to + before_end, ring->words, (length - before_end) * WORD))
		return -EFAULT;
	memset(from, 0, before_end * WORD);
	memset(ring->words, 0, (length - before_end) * WORD);
	/* Pairs with write_record(). */
	smp_store_release(&ring->tail, ring->tail + length);
	return length;
}

/* Each read begins at another CPU, so that small reads starve none. */
static ssize_t read_once(u64 __user *to, unsigned long limit)
{
	/* Pairs with op_buffer_set_stopped(). */
	bool was_stopped = smp_load_acquire(&stopped);
	unsigned long done = 0;
	unsigned int cpu;

	/* A wake-up that this clears must not be for records that we then miss. */
	smp_store_mb(ready, false);
	first_to_read = (first_to_read + 1) % nr_cpu_ids;
	for_each_cpu_wrap(cpu, cpu_possible_mask, first_to_read) {
		long length = read_ring(cpu, to + done, limit - done);

		if (length < 0)
			return done ? done * WORD : length;
		done += length;
	}
	return done || was_stopped ? done * WORD : -EAGAIN;
}

static bool is_readable(void)
{
	return READ_ONCE(ready) || READ_ONCE(stopped);
}

ssize_t op_buffer_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	bool blocks = !(file->f_flags & O_NONBLOCK);
	ssize_t result;

	do {
		if (size < READ_ONCE(largest_record))
			return -EINVAL;
		if (blocks && wait_event_interruptible(reader_wait, is_readable()))
			return -ERESTARTSYS;
		if (mutex_lock_interruptible(&read_lock))
			return -ERESTARTSYS;
		result = read_once((u64 __user *)to, min_t(size_t, size / WORD, read_words));
		mutex_unlock(&read_lock);
	} while (result == -EAGAIN && blocks);
	return result;
}

__poll_t op_buffer_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &reader_wait, table);
	return is_readable() ? EPOLLIN | EPOLLRDNORM : 0;
}
