// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits in two places, one long and one in many short naps, and then competes for one CPU with a
 * child. Prints the nanoseconds that it lost to each.
 */
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long time_off_cpu(void)
{
	return read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static __attribute__((noinline)) long long wait_long(void)
{
	long long start = time_off_cpu();

	poll(NULL, 0, 600);
	return time_off_cpu() - start;
}

static __attribute__((noinline)) long long wait_often(void)
{
	long long start = time_off_cpu();

	while (time_off_cpu() - start < 300000000)
		usleep(300);
	return time_off_cpu() - start;
}

static __attribute__((noinline)) long long compete(void)
{
	long long start = time_off_cpu(), end = read_clock(CLOCK_MONOTONIC) + 300000000;

	while (read_clock(CLOCK_MONOTONIC) < end)
		;
	return time_off_cpu() - start;
}

int main(void)
{
	cpu_set_t one;

	printf("%lld\n", wait_long());
	printf("%lld\n", wait_often());
	fflush(stdout);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);

	pid_t child = fork();

	printf("%lld\n", compete());
	if (child > 0)
		waitpid(child, NULL, 0);
	return child < 0;
}
