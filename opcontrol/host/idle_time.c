// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/idle_time.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum column {
	CPU,
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IO_WAIT,
	NR_COLUMNS
};

uint64_t idle_time_step(void)
{
	return OP_NS_PER_S / sysconf(_SC_CLK_TCK);
}

GArray *idle_time_read(void)
{
	GArray *times = g_array_new(false, true, sizeof(uint64_t));
	g_autofree char *text = op_read_text("/proc/stat");

	/* The first line is the sum. */
	for (char *next = text; next && (next = strstr(next, "\ncpu"));) {
		uint64_t values[NR_COLUMNS];

		next += strlen("\ncpu");
		for (int i = 0; i < NR_COLUMNS; i++)
			values[i] = strtoull(next, &next, 10);
		g_array_set_size(times, MAX(times->len, values[CPU] + 1));
		g_array_index(times, uint64_t, values[CPU]) =
			(values[IDLE] + values[IO_WAIT]) * idle_time_step();
	}
	return times;
}

uint64_t idle_time_between(const GArray *before, const GArray *after, unsigned int cpu)
{
	if (cpu >= MIN(before->len, after->len))
		return 0;

	uint64_t end = g_array_index(after, uint64_t, cpu);

	return end - MIN(end, g_array_index(before, uint64_t, cpu));
}
