// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A preloaded PMU whose counters run and count nothing, as under some hypervisors. With $LIE set to
 * "faults", page faults go uncounted instead.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ARGUMENTS 6

static void silence(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW ||
	    (getenv("LIE") && attr->type == PERF_TYPE_SOFTWARE &&
	     attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN)) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_EMULATION_FAULTS;
		attr->precise_ip = 0;
	}
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr attr;
	void *words[MAX_ARGUMENTS];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < MAX_ARGUMENTS; i++)
		words[i] = va_arg(list, void *);
	va_end(list);
	if (number == SYS_perf_event_open) {
		attr = *(struct perf_event_attr *)words[0];
		silence(&attr);
		words[0] = &attr;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
