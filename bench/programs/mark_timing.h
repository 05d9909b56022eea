/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one stopwatch for marks and for the tracepoints that they are compared with. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NR_BATCHES 100
#define BATCH_MARKS 20000
#define PAUSE_US 20000 /* for the recorder to catch up: a dropped mark would be too cheap */

static inline double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* Prints the nanoseconds per mark of each batch, the loop's own included. */
static inline void time_batches(void (*send)(uint64_t count))
{
	for (int batch = 0; batch < NR_BATCHES; batch++) {
		double start = seconds_now();

		send(BATCH_MARKS);
		printf("%.3f\n", (seconds_now() - start) * 1e9 / BATCH_MARKS);
		usleep(PAUSE_US);
	}
}
