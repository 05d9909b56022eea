/* SPDX-License-Identifier: MIT */
/*
 * What passes between a marking program and whatever records it. This header is not installed, but
 * programs carry it in libopmark: change nothing here without a new OPMARK_WIRE_VERSION.
 */
#pragma once

#include <stdint.h>

#define OPMARK_WIRE_VERSION 1
#define OPMARK_NR_STREAMS 4
#define OPMARK_EVENT_MASK ((UINT64_C(1) << 48) - 1)
#define OPMARK_MAX_NAME 255 /* bytes; a longer name is refused */

enum opmark_kind {
	OPMARK_KIND_EVENT,
	OPMARK_KIND_BEGIN,
	OPMARK_KIND_END,
	OPMARK_KIND_SYNC, /* from opcontrol to a hardware recorder */
	OPMARK_KIND_LOSS, /* the value says how many marks were dropped just before this one */
	OPMARK_KIND_NAME, /* in a ring: a name whose token went to a hardware recorder */
	OPMARK_NR_KINDS
};

/*
 * Finding the recorder.
 *
 * At its first mark a process makes its arena, a memfd of this name that is sealed against
 * shrinking, and keeps it open. It then connects to a SOCK_SEQPACKET socket: that of the variable,
 * where a leading '@' means an abstract address; else the one in its parent's arena, after a fork;
 * else the daemon's. If it can, it turns its own gate on and sends the arena, waiting for no
 * answer. A recorder that starts later finds the arena in /proc/PID/fd, and turns the gate on
 * itself.
 */
#define OPMARK_ARENA_NAME "opmark"
#define OPMARK_SOCKET_VARIABLE "OPMARK_SOCKET"
#define OPMARK_ADAPTER_VARIABLE "OPMARK_ADAPTER" /* a hardware adapter, as for --marks */
#define OPMARK_DAEMON_SOCKET "/run/opmark.socket"
#define OPMARK_MAGIC UINT64_C(0x006b72616d706f89)

/* The one message of a marking program. Its arena comes along as SCM_RIGHTS, or marks are lost. */
struct opmark_hello {
	uint64_t magic;
	uint32_t version, reserved;
};

/*
 * The memory adapter. The arena is this header; ring N's words follow at OPMARK_RING_OFFSET(N).
 *
 * A record is a tag, a stamp, and then a name in as many words as it needs, without a NUL. It may
 * wrap around the ring's end. The stamp is of rdtsc or cntvct_el0. A tag holds the value in bits 0
 * to 47 (of a record with a name, its length), the stream in 48 and 49, and the kind from 56.
 */
#define OPMARK_NR_RINGS 1024
#define OPMARK_RING_WORDS (UINT64_C(1) << 19)
#define OPMARK_HEADER_SIZE (UINT64_C(1) << 18)
#define OPMARK_RING_OFFSET(n) (OPMARK_HEADER_SIZE + OPMARK_RING_WORDS * 8 * (n))
#define OPMARK_ARENA_SIZE OPMARK_RING_OFFSET(OPMARK_NR_RINGS)
#define OPMARK_STREAM_SHIFT 48
#define OPMARK_KIND_SHIFT 56

/* A thread takes the lowest free ring, and ends it when it exits. The recorder frees it again. */
enum opmark_ring_state {
	OPMARK_RING_FREE,
	OPMARK_RING_CLAIMED, /* the rest is not yet valid */
	OPMARK_RING_LIVE,
	OPMARK_RING_ENDED,
};

/* Head and tail count words, and only grow: a ring's next owner goes on from them. */
struct opmark_ring {
	_Alignas(64) uint64_t head; /* stored with release by the thread */
	uint64_t dropped;	    /* since the last record of a loss */
	uint32_t state, tid;	    /* the tid is in the program's own pid namespace */
	uint64_t held; /* handlers' marks past the head: lost only if the thread dies like this */
	_Alignas(64) uint64_t tail; /* stored with release by the recorder */
};

/* Marks that went nowhere, by cause. */
enum opmark_refusal {
	OPMARK_REFUSED_STREAM,
	OPMARK_REFUSED_EVENT, /* over 48 bits */
	OPMARK_REFUSED_NAME,  /* NULL, empty or too long */
	OPMARK_REFUSED_NO_RING,
	OPMARK_REFUSED_ADAPTER, /* its device or port could not be had */
	OPMARK_NR_REFUSALS
};

struct opmark_arena {
	uint64_t magic;
	uint32_t version;
	uint32_t gate;	       /* not 0 while marks are wanted; the recorder clears it at its end */
	int32_t recorder;      /* its pid, set by itself, so that a second one keeps out */
	int32_t adapter_errno; /* why, for OPMARK_REFUSED_ADAPTER */
	char socket[108];      /* where the recorder listens, written like the variable */
	_Alignas(64) uint32_t nr_rings; /* that were ever claimed */
	uint64_t refused[OPMARK_NR_REFUSALS];
	struct opmark_ring rings[OPMARK_NR_RINGS];
};

_Static_assert(sizeof(struct opmark_arena) <= OPMARK_HEADER_SIZE, "the header overlaps a ring");

/*
 * Hardware adapters carry a slot and a 64-bit value. The value of a begin or an end is the name's
 * token, with the thread's id above it; 0 there stands for every task.
 */
#define OPMARK_SLOT(kind, stream) ((kind)*OPMARK_NR_STREAMS + (stream))
#define OPMARK_TOKEN_BITS 40
#define OPMARK_TOKEN_MASK ((UINT64_C(1) << OPMARK_TOKEN_BITS) - 1)

/* 64-bit FNV-1a, folded. */
static inline uint64_t opmark_token(const char *name)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
	return (hash ^ hash >> OPMARK_TOKEN_BITS) & OPMARK_TOKEN_MASK;
}

/* bus: the value is stored at 8 times the slot, in a window that is aligned to its size. */
#define OPMARK_BUS_WINDOW 256

/*
 * output: a frame borrows one of 15 channels, which all senders to the port share. It is the byte
 * 0xf0 + channel, and then nibbles, each in a byte of 16 x channel + nibble: 2 of the slot, 16 of
 * the value and 2 of their check, each number's highest first. So frames may interleave at will.
 */
#define OPMARK_NR_CHANNELS 15
#define OPMARK_FRAME_START 0xf0
#define OPMARK_FRAME_NIBBLES 20

/* CRC-8 (polynomial 7, from 0xff) of the slot and then the value's bytes, highest first. */
static inline uint8_t opmark_frame_check(uint8_t slot, uint64_t value)
{
	uint8_t check = 0xff;

	for (int shift = 64; shift >= 0; shift -= 8) {
		check ^= shift == 64 ? slot : (uint8_t)(value >> shift);
		for (int bit = 0; bit < 8; bit++)
			check = (uint8_t)(check << 1 ^ (check & 0x80 ? 7 : 0));
	}
	return check;
}

/* direct: one byte, with the low 5 bits of an event or token, or the low 6 of a sync. */
#define OPMARK_DIRECT_MASK 0x1f
#define OPMARK_DIRECT_STREAM_SHIFT 5
#define OPMARK_DIRECT_BEGIN 0x80
#define OPMARK_DIRECT_END 0xa0
#define OPMARK_DIRECT_SYNC 0xc0
#define OPMARK_DIRECT_SYNC_MASK 0x3f
