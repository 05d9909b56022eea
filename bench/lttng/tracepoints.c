// SPDX-License-Identifier: GPL-2.0-or-later
/* The peer of marks_main.c. mark_cost.py builds it, so that make needs no LTTng. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bench/lttng/provider.h"
#include "bench/programs/mark_timing.h"

#include <string.h>

static void send_events(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		lttng_ust_tracepoint(bench, event, i);
}

static void send_phases(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		lttng_ust_tracepoint(bench, phase, "commit");
}

int main(int argc, char **argv)
{
	if (argc != 2 || !lttng_ust_tracepoint_enabled(bench, event)) {
		fputs("usage, while LTTng records bench:*: tracepoints events|phases\n", stderr);
		return 2;
	}
	time_batches(strcmp(argv[1], "events") ? send_phases : send_events);
	return 0;
}
