// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/ring.h"

#include <string.h>
#include <unistd.h>

#define WORD sizeof(uint64_t)
#define CHUNK_WORDS 4096
#define HEAD_WORDS 2 /* the tag and the stamp */
#define MAX_RECORD_WORDS (HEAD_WORDS + (OPMARK_MAX_NAME + WORD - 1) / WORD)

static uint64_t load_head(const struct mark_ring *self)
{
	return __atomic_load_n(&self->shared->head, __ATOMIC_ACQUIRE);
}

static uint64_t load_dropped(const struct mark_ring *self)
{
	return __atomic_load_n(&self->shared->dropped, __ATOMIC_ACQUIRE);
}

static void move_tail(struct mark_ring *self, uint64_t tail)
{
	self->tail = tail;
	__atomic_store_n(&self->shared->tail, tail, __ATOMIC_RELEASE);
}

void mark_ring_skip(struct mark_ring *self)
{
	move_tail(self, load_head(self));
	self->told = load_dropped(self);
}

bool mark_ring_has_news(const struct mark_ring *self)
{
	return load_head(self) != self->tail || load_dropped(self) > self->told;
}

/* Adds something that happened after the last mark, nobody knows when. */
static void add_untimed(struct mark_ring *self, struct mark_inbox *inbox, enum op_mark_kind kind,
			uint64_t value)
{
	mark_inbox_add(inbox, &(struct op_mark){ .time = MAX(self->time, inbox->start),
						 .value = value,
						 .pid = self->pid,
						 .tid = self->tid,
						 .kind = kind });
}

void mark_ring_abandon(struct mark_ring *self, struct mark_inbox *inbox)
{
	if (self->tid && !self->broken)
		add_untimed(self, inbox, OP_MARK_LOSS, 0);
	self->broken = true;
}

void mark_ring_break(struct mark_ring *self, struct mark_inbox *inbox)
{
	mark_ring_abandon(self, inbox);
	mark_inbox_note(
		inbox,
		"process %u damaged a ring of its marks, and the rest of that thread's are lost; look for a stray write in the program",
		self->pid);
}

static bool copy_words(const struct mark_ring *self, uint64_t *words, size_t count)
{
	size_t at = self->tail % OPMARK_RING_WORDS;
	size_t first = MIN(count, OPMARK_RING_WORDS - at) * WORD, rest = count * WORD - first;

	return pread(self->fd, words, first, (off_t)(self->offset + at * WORD)) == (ssize_t)first &&
	       (!rest ||
		pread(self->fd, words + first / WORD, rest, (off_t)self->offset) == (ssize_t)rest);
}

static bool decode_tag(uint64_t tag, struct op_mark *mark)
{
	uint8_t stream = (uint8_t)(tag >> OPMARK_STREAM_SHIFT);

	mark->value = tag & OPMARK_EVENT_MASK;
	switch (tag >> OPMARK_KIND_SHIFT) {
	case OPMARK_KIND_EVENT:
		mark->kind = OP_MARK_EVENT;
		mark->stream = stream;
		break;
	case OPMARK_KIND_BEGIN:
		mark->kind = OP_MARK_BEGIN;
		break;
	case OPMARK_KIND_END:
		mark->kind = OP_MARK_END;
		break;
	case OPMARK_KIND_LOSS:
		mark->kind = OP_MARK_LOSS;
		break;
	case OPMARK_KIND_NAME:
		mark->kind = OP_MARK_NAME;
		break;
	default:
		return false;
	}
	return stream < OPMARK_NR_STREAMS;
}

/* Returns the record's length in words, or 0 for nonsense. @name has room for the longest. */
static size_t decode(const uint64_t *words, size_t count, struct op_mark *mark, char *name)
{
	if (count < HEAD_WORDS || !decode_tag(words[0], mark) || !words[1])
		return 0;
	if (mark->kind == OP_MARK_EVENT || mark->kind == OP_MARK_LOSS)
		return HEAD_WORDS;

	size_t size = mark->value, length = HEAD_WORDS + (size + WORD - 1) / WORD;

	if (!size || size > OPMARK_MAX_NAME || length > count)
		return 0;
	memcpy(name, &words[HEAD_WORDS], size);
	name[size] = '\0';
	mark->name = name;
	mark->value = 0;
	return strlen(name) == size ? length : 0;
}

static void add(struct mark_ring *self, struct mark_inbox *inbox, struct op_mark *mark)
{
	/* What was dropped has its record next of all, or never. */
	uint64_t told = self->told;

	self->told = 0;
	if (mark->kind == OP_MARK_LOSS && told) {
		mark->value -= MIN(mark->value, told);
		if (!mark->value)
			return;
	}
	if (mark->time < inbox->start && !self->time && mark->kind != OP_MARK_NAME)
		return;
	mark->time = self->time = MAX(mark->time, MAX(self->time, inbox->start));
	mark_inbox_add(inbox, mark);
}

/* Unless the chunk is the last, it leaves alone a record that may go on in the next. */
static bool read_chunk(struct mark_ring *self, struct mark_inbox *inbox, uint64_t head)
{
	uint64_t words[CHUNK_WORDS];
	char name[OPMARK_MAX_NAME + 1];
	size_t count = MIN(head - self->tail, CHUNK_WORDS), at = 0;
	size_t end = count == head - self->tail ? count : count - MAX_RECORD_WORDS;

	if (!copy_words(self, words, count))
		return false;
	while (at < end) {
		struct op_mark mark = { .pid = self->pid, .tid = self->tid };
		size_t length = decode(&words[at], count - at, &mark, name);

		if (!length || !mark_clock_convert(&inbox->clock, words[at + 1], &mark.time))
			return false;
		add(self, inbox, &mark);
		at += length;
	}
	move_tail(self, self->tail + at);
	return true;
}

void mark_ring_read(struct mark_ring *self, struct mark_inbox *inbox)
{
	uint64_t head = load_head(self);
	bool sound = head - self->tail <= OPMARK_RING_WORDS;

	if (self->broken || head == self->tail)
		return;
	mark_clock_add(&inbox->clock, mark_clock_read());
	while (sound && self->tail != head && !mark_inbox_is_full(inbox))
		sound = read_chunk(self, inbox, head);
	if (!sound)
		mark_ring_break(self, inbox);
}

void mark_ring_read_dropped(struct mark_ring *self, struct mark_inbox *inbox)
{
	uint64_t dropped = load_dropped(self);

	if (self->broken || dropped <= self->told || load_head(self) != self->tail)
		return;
	add_untimed(self, inbox, OP_MARK_LOSS, MIN(dropped - self->told, OPMARK_EVENT_MASK));
	self->told = dropped;
}

void mark_ring_finish(struct mark_ring *self, struct mark_inbox *inbox, bool thread_ended)
{
	if (!self->tid)
		return;
	/* Otherwise what is left was written just now, after the run's end. */
	if (!self->broken && load_head(self) != self->tail && mark_inbox_is_full(inbox)) {
		add_untimed(self, inbox, OP_MARK_LOSS, 0);
		mark_ring_skip(self);
	}
	mark_ring_read_dropped(self, inbox);
	if (thread_ended && __atomic_load_n(&self->shared->held, __ATOMIC_RELAXED))
		add_untimed(self, inbox, OP_MARK_LOSS, 0);
	if (thread_ended)
		add_untimed(self, inbox, OP_MARK_RESET, 0);
	self->tid = self->own_tid = 0;
	self->time = 0;
}
