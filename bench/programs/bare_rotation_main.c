// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bare_rotation MS PERIOD cpu|pid ID: until it is killed, switches between two clocks every MS with
 * two ioctls and a read, and does nothing else. No rotation from user space can cost less.
 */
#include "libop/base/util.h"
#include "libop/events/perf.h"

#include <err.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Samples go to a ring that nobody reads, and overwrite each other. */
static int open_clock(uint64_t period, pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.disabled = true,
		.exclude_kernel = true,
	};
	int fd = op_perf_open(&attr, pid, cpu, -1);

	if (fd < 0 || mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(1, "cannot open a clock");
	return fd;
}

int main(int argc, char **argv)
{
	uint64_t ms, period, id, count;
	int clocks[2];

	if (argc != 5 || !op_parse_u64(argv[1], &ms) || !op_parse_u64(argv[2], &period) ||
	    !op_parse_u64(argv[4], &id))
		errx(2, "usage: bare_rotation MS PERIOD cpu|pid ID");
	for (int i = 0; i < 2; i++)
		clocks[i] = g_str_equal(argv[3], "cpu") ? open_clock(period, -1, (int)id)
							: open_clock(period, (pid_t)id, -1);
	for (int on = 0;; on = !on) {
		ioctl(clocks[!on], PERF_EVENT_IOC_DISABLE, 0);
		ioctl(clocks[on], PERF_EVENT_IOC_ENABLE, 0);
		if (read(clocks[!on], &count, sizeof(count)) < 0)
			err(1, "cannot read a clock");
		usleep(1000 * ms);
	}
}
