/* SPDX-License-Identifier: MIT */
/* What a process and a thread need before they can mark. All is signal-safe, and keeps errno. */
#pragma once

#include "opmark/adapter.h"
#include "opmark/arena.h"

#define NR_CACHED_NAMES 32

struct opmark_process {
	const uint32_t *generation; /* differs from the parent's; 0 until the process is set up */
	struct opmark_arena_file arena;
	bool hardware;
	int adapter_error;
	struct opmark_adapter adapter;
};

struct opmark_thread {
	uint32_t generation; /* of the process, when this thread was set up */
	pid_t tid;
	struct opmark_writer writer;

	/* For a hardware adapter. */
	int adapter_error;
	bool admitted;
	uint64_t unsent;		 /* marks dropped since the last frame of a loss */
	int32_t named_for;		 /* the recorder that was given... */
	uint64_t named[NR_CACHED_NAMES]; /* ...the names of these tokens */
};

#pragma GCC visibility push(hidden)
extern struct opmark_process opmark_process;
/* Other models call into the dynamic linker, which may allocate. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
extern THREAD_LOCAL struct opmark_thread opmark_thread;

void opmark_set_up_thread(void);
bool opmark_set_up_ring(void);
#pragma GCC visibility pop

HOT bool thread_is_set_up(void)
{
	const uint32_t *word = __atomic_load_n(&opmark_process.generation, __ATOMIC_RELAXED);
	uint32_t generation = __atomic_load_n(word, __ATOMIC_RELAXED);

	return generation && generation == opmark_thread.generation;
}

HOT bool recorder_is_attached(void)
{
	const struct opmark_arena *arena = opmark_process.arena.header;

	return arena && __atomic_load_n(&arena->gate, __ATOMIC_RELAXED);
}

/* Tells a hardware recorder of the marks that this thread dropped. False if it cannot yet. */
HOT bool report_unsent(void)
{
	if (!unlikely(opmark_thread.unsent))
		return true;

	uint64_t count = __atomic_exchange_n(&opmark_thread.unsent, 0, __ATOMIC_RELAXED);

	if (!count || opmark_adapter_send(&opmark_process.adapter, OPMARK_KIND_LOSS, 0, count))
		return true;
	__atomic_add_fetch(&opmark_thread.unsent, count, __ATOMIC_RELAXED);
	return false;
}
