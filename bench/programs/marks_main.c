// SPDX-License-Identifier: GPL-2.0-or-later
/* The marking program of mark_cost.py. It fails if a timed mark is dropped. */
#include "bench/programs/mark_timing.h"
#include "opmark/opmark.h"

#include <string.h>

#define STEADY_SECONDS 5
#define MARKS_PER_SECOND 1000000

static int failed;

static void send_events(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		if (opmark(0, i))
			failed = 1;
}

static void send_phases(uint64_t count)
{
	for (uint64_t i = 0; i < count; i += 2)
		if (opmark_begin("commit") || opmark_end("commit"))
			failed = 1;
}

/* Prints the phases that it marked, and the seconds that this took. */
static void mark_steadily(void)
{
	double start = seconds_now();
	int marks;

	for (marks = 0; marks < STEADY_SECONDS * MARKS_PER_SECOND; marks += 2) {
		while (seconds_now() < start + (double)marks / MARKS_PER_SECOND)
			;
		opmark_begin("commit");
		opmark_end("commit");
	}
	printf("%d %f\n", marks / 2, seconds_now() - start);
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";

	if (!strcmp(mode, "events")) {
		time_batches(send_events);
	} else if (!strcmp(mode, "phases")) {
		time_batches(send_phases);
	} else if (!strcmp(mode, "steady")) {
		mark_steadily();
	} else {
		fputs("usage: marks events|phases|steady\n", stderr);
		return 2;
	}
	if (failed)
		fputs("marks: some were dropped, so the times mean nothing\n", stderr);
	return failed;
}
