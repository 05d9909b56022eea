/* SPDX-License-Identifier: MIT */
/*
 * Writing to a ring. Its only writer is one thread, but that thread's signal handlers may break in
 * anywhere. So a mark first reserves its words, and only the outermost mark moves the head.
 */
#pragma once

#include "opmark/cpu.h"
#include "opmark/wire.h"

#include <endian.h>
#include <string.h>

#define RING_BYTES (OPMARK_RING_WORDS * 8)
#define RECORD_WORDS 2 /* before the name */

#define HOT static inline __attribute__((always_inline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

struct opmark_writer {
	struct opmark_ring *ring;
	uint64_t *words;
	uint64_t reserved;  /* the head, once all marks in progress are done */
	uint64_t lost;	    /* marks that no record of a loss tells of yet */
	uint64_t populated; /* words up to here have their pages */
	uint64_t lap_end;   /* from where on all have */
	unsigned int depth;
};

/* Maps the pages around a word. Unlike a first store, that is no page fault in the open phase. */
__attribute__((cold)) void opmark_ring_populate(struct opmark_writer *writer, uint64_t at);

/* The recorder can write to the ring's count, so the writer keeps its own as well. */
HOT void ring_count_lost(struct opmark_writer *writer, int64_t change)
{
	__atomic_add_fetch(&writer->lost, change, __ATOMIC_RELAXED);
	__atomic_add_fetch(&writer->ring->dropped, change, __ATOMIC_RELAXED);
}

HOT uint64_t ring_tag(enum opmark_kind kind, unsigned int stream, uint64_t value)
{
	return (uint64_t)kind << OPMARK_KIND_SHIFT | (uint64_t)stream << OPMARK_STREAM_SHIFT |
	       value;
}

HOT void ring_store(uint64_t *words, uint64_t *at, uint64_t word)
{
	words[(*at)++ % OPMARK_RING_WORDS] = word;
}

HOT void ring_store_name(uint64_t *words, uint64_t *at, const char *name, size_t length)
{
	uint64_t word;

	for (; length >= 8; name += 8, length -= 8) {
		memcpy(&word, name, 8);
		ring_store(words, at, word);
	}
	if (!length)
		return;
	for (word = 0; length--;)
		word = word << 8 | (unsigned char)name[length];
	ring_store(words, at, le64toh(word));
}

/* The stamp is read anew whenever a handler came between, so that a ring's stamps never fall. */
HOT bool ring_append(struct opmark_writer *writer, uint64_t tag, const char *name, size_t length)
{
	uint64_t *words = writer->words;
	uint64_t at, end, stamp, lost;

	do {
		at = writer->reserved;
		signal_fence();
		stamp = cpu_stamp();
		lost = writer->lost;
		end = at + (lost ? 2 : 1) * RECORD_WORDS + (length + 7) / 8;
		/* A handler cannot tell whether the mark beneath it is reporting this loss. */
		if (unlikely(lost && writer->depth > 1))
			return false;
		if (unlikely((int64_t)(end -
				       __atomic_load_n(&writer->ring->tail, __ATOMIC_ACQUIRE)) >
			     (int64_t)OPMARK_RING_WORDS))
			return false;
	} while (unlikely(!cpu_replace_local(&writer->reserved, at, end)));

	if (unlikely(end > writer->populated))
		opmark_ring_populate(writer, end - 1);
	if (unlikely(lost)) {
		ring_store(words, &at, ring_tag(OPMARK_KIND_LOSS, 0, lost & OPMARK_EVENT_MASK));
		ring_store(words, &at, stamp);
		ring_count_lost(writer, -lost);
	}
	ring_store(words, &at, tag);
	ring_store(words, &at, stamp);
	ring_store_name(words, &at, name, length);
	return true;
}

/* Ends the outermost mark. A handler may reserve more up to the moment at which the depth is 0. */
HOT void ring_publish(struct opmark_writer *writer)
{
	for (;;) {
		uint64_t head = writer->reserved;

		__atomic_store_n(&writer->ring->head, head, __ATOMIC_RELEASE);
		signal_fence();
		writer->depth = 0;
		signal_fence();
		if (!unlikely(head != writer->reserved))
			break;
		writer->depth = 1;
		signal_fence();
	}
	__atomic_store_n(&writer->ring->held, 0, __ATOMIC_RELAXED);
}

/* For a thread that exits although a handler never returned to the mark that it interrupted. */
HOT void ring_give_up_held(struct opmark_writer *writer)
{
	ring_count_lost(writer, __atomic_exchange_n(&writer->ring->held, 0, __ATOMIC_RELAXED));
}

/* The value of a record with a name is its length. False if the ring is full. */
HOT bool ring_put(struct opmark_writer *writer, enum opmark_kind kind, unsigned int stream,
		  uint64_t value, const char *name)
{
	unsigned int beneath = writer->depth;

	writer->depth = beneath + 1;
	signal_fence();

	bool kept = ring_append(writer, ring_tag(kind, stream, value), name, name ? value : 0);

	/* A name is no mark, and is offered again. */
	if (unlikely(!kept) && kind != OPMARK_KIND_NAME)
		ring_count_lost(writer, 1);
	else if (unlikely(beneath) && kind != OPMARK_KIND_NAME)
		__atomic_add_fetch(&writer->ring->held, 1, __ATOMIC_RELAXED);
	signal_fence();
	if (unlikely(beneath))
		writer->depth = beneath;
	else
		ring_publish(writer);
	return kept;
}
