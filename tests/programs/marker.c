// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Marks as its arguments say, one step after another:
 *
 *   events=N  N events that count on from the last   begin=NAME, end=NAME
 *   threads=N each sends 1,000 events, from 0        forks=N   each begins "child" and exits
 *   orphan    go on in a grandchild                  exec      go on in a new image
 *   clock=N   N events of CLOCK_MONOTONIC, 2 ms apart          refused   three bad marks
 *   crowd=N   as forks, but all live until the last has marked
 *   wait      print whether the gate is on, and wait for a line
 */
#include "libop/base/util.h"
#include "opmark/opmark.h"
#include "opmark/wire.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EVENTS_OF_A_THREAD 1000

static void send_events(long count)
{
	static __thread uint64_t next;

	for (; count > 0; count--, next++)
		opmark(next % OPMARK_NR_STREAMS, next);
}

static void *run_thread(void *unused)
{
	send_events(EVENTS_OF_A_THREAD);
	return NULL;
}

static void run_threads(long count)
{
	g_autofree pthread_t *threads = g_new(pthread_t, count);

	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, run_thread, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void run_children(long count)
{
	for (; count > 0; count--) {
		if (!fork()) {
			opmark_begin("child");
			_exit(0);
		}
		wait(NULL);
	}
}

static void run_crowd(long count)
{
	int marked[2], done[2];
	char byte;

	if (pipe(marked) || pipe(done))
		abort();
	for (; count > 0; count--) {
		if (fork())
			continue;
		opmark_begin("child");
		close(marked[1]);
		close(done[1]);
		_exit((int)read(done[0], &byte, 1));
	}
	close(marked[1]);
	if (read(marked[0], &byte, 1))
		abort();
	usleep(500000);
	close(done[1]);
	while (wait(NULL) > 0)
		continue;
}

static void become_orphan(void)
{
	pid_t parent = getpid();

	if (fork())
		_exit(0);
	while (getppid() == parent)
		usleep(1000);
}

static void send_times(long count)
{
	for (; count > 0; count--) {
		opmark(0, op_now() & OPMARK_EVENT_MASK);
		usleep(2000);
	}
}

static void send_bad_marks(void)
{
	opmark(OPMARK_NR_STREAMS, 0);
	opmark(0, OPMARK_EVENT_MASK + 1);
	opmark_begin("");
}

static void report_and_wait(void)
{
	puts(opmark_enabled() ? "on" : "off");
	fflush(stdout);
	getchar();
}

static void take_step(const char *step, const char *value)
{
	long count = strtol(value, NULL, 10);

	if (g_str_has_prefix(step, "events="))
		send_events(count);
	else if (g_str_has_prefix(step, "begin="))
		opmark_begin(value);
	else if (g_str_has_prefix(step, "end="))
		opmark_end(value);
	else if (g_str_has_prefix(step, "threads="))
		run_threads(count);
	else if (g_str_has_prefix(step, "forks="))
		run_children(count);
	else if (g_str_has_prefix(step, "crowd="))
		run_crowd(count);
	else if (g_str_has_prefix(step, "clock="))
		send_times(count);
	else if (g_str_equal(step, "orphan"))
		become_orphan();
	else if (g_str_equal(step, "refused"))
		send_bad_marks();
	else if (g_str_equal(step, "wait"))
		report_and_wait();
	else
		abort();
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *equals = strchr(argv[i], '=');

		if (g_str_equal(argv[i], "exec"))
			execv("/proc/self/exe", &argv[i]);
		take_step(argv[i], equals ? equals + 1 : "");
	}
	return 0;
}
