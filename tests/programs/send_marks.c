// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * send_marks THREADS EVENTS: event N has the value N x STEP in 48 bits, and goes to stream N mod 4.
 * One thread sends them all, or each of four sends one stream. Every 100 are an activity, "batch".
 */
#include "opmark/opmark.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP UINT64_C(0x9e3779b97f4b)
#define EVENT_MASK ((UINT64_C(1) << 48) - 1)
#define NR_STREAMS 4
#define BATCH 100

static unsigned long nr_threads, nr_events;
static pthread_barrier_t start;

static void *send_events(void *first)
{
	unsigned long n = *(unsigned long *)first;

	pthread_barrier_wait(&start);
	while (n < nr_events) {
		opmark_begin("batch");
		for (int i = 0; i < BATCH && n < nr_events; i++, n += nr_threads)
			opmark(n % NR_STREAMS, n * STEP & EVENT_MASK);
		opmark_end("batch");
	}
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned long firsts[NR_STREAMS] = { 0, 1, 2, 3 };
	pthread_t threads[NR_STREAMS];

	nr_threads = argc == 3 ? strtoul(argv[1], NULL, 0) : 0;
	if (nr_threads != 1 && nr_threads != NR_STREAMS) {
		(void)fputs("usage: send_marks 1|4 EVENTS\n", stderr);
		return 2;
	}
	nr_events = strtoul(argv[2], NULL, 0);
	pthread_barrier_init(&start, NULL, nr_threads);
	for (unsigned long i = 0; i < nr_threads; i++)
		if (pthread_create(&threads[i], NULL, send_events, &firsts[i]))
			return 1;
	for (unsigned long i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
