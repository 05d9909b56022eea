// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pitfalls SHAPE COUNT [SIZE]: work in the shapes that mislead a rotating, sampling profiler. Every
 * run with the same arguments causes the same events.
 *
 *   loop N SIZE    N rounds of SIZE page faults in parse(), then one fewer in render()
 *   threads N      N threads in turn, each with 20 faults in parse(), then 4 in render()
 *   processes N    the same in N processes
 *   errands N      N errands: a few faults or a few calls of one kind, then some arithmetic
 *   ticks N SIZE   N ticks of SIZE microseconds, each with errands for a part of it
 *   churn N SIZE   N threads in turn, each with SIZE errands
 *   phases N SIZE  N rounds of three marked phases, each with SIZE errands of its own kinds
 */
#include "libop/base/util.h"
#include "opmark/opmark.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NR_PAGES 64
#define LONGEST_ERRAND 8
#define MOST_ARITHMETIC 2000
#define TICK_US_PER_ERRAND 20

/* Harmless, and so seldom used that a system-wide count of them is ours. */
static const long calls[] = { SYS_getsid,      SYS_getpgid, SYS_sched_getscheduler,
			      SYS_getpriority, SYS_times,   SYS_sched_get_priority_max };

/* The kinds of errand are the calls, then these. */
enum {
	KIND_PARSE = G_N_ELEMENTS(calls),
	KIND_RENDER,
	NR_KINDS
};

/* Only one task works at a time, so all share these. */
static char *memory;
static size_t page_size, next_page;
static GRand *dice;
static long size;

static inline __attribute__((always_inline)) void fault(void)
{
	if (!next_page && madvise(memory, NR_PAGES * page_size, MADV_DONTNEED))
		err(1, "madvise");
	((volatile char *)memory)[next_page * page_size] = 1;
	next_page = (next_page + 1) % NR_PAGES;
}

/* They count in opposite directions so that no compiler folds them into one. */
static __attribute__((noinline)) void parse(long faults)
{
	for (volatile long i = 0; i < faults; i++)
		fault();
}

static __attribute__((noinline)) void render(long faults)
{
	for (volatile long i = faults; i > 0; i--)
		fault();
}

static void run_errands(long count, int first_kind, int end_kind)
{
	while (count--) {
		int kind = g_rand_int_range(dice, first_kind, end_kind);
		int length = g_rand_int_range(dice, 1, LONGEST_ERRAND + 1);

		if (kind == KIND_PARSE)
			parse(length);
		else if (kind == KIND_RENDER)
			render(length / 2);
		else
			while (length--)
				syscall(calls[kind], 0, 0);
		for (volatile int left = g_rand_int_range(dice, 0, MOST_ARITHMETIC); left; left--)
			;
	}
}

static void *parse_and_render(void *unused)
{
	parse(20);
	render(4);
	return NULL;
}

static void *run_some_errands(void *unused)
{
	run_errands(size, 0, NR_KINDS);
	return NULL;
}

static void in_thread(void *(*work)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void one_loop(void)
{
	parse(size);
	render(size - 1);
}

static void one_thread(void)
{
	in_thread(parse_and_render);
}

static void one_process(void)
{
	pid_t child = fork();

	if (!child) {
		parse_and_render(NULL);
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(1, "cannot run a process");
}

static void one_errand(void)
{
	run_errands(1, 0, NR_KINDS);
}

static void one_tick(void)
{
	uint64_t tick_ns = size * OP_NS_PER_US, due = (op_now() / tick_ns + 1) * tick_ns;
	struct timespec until = { .tv_sec = due / OP_NS_PER_S, .tv_nsec = due % OP_NS_PER_S };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	run_errands(size / TICK_US_PER_ERRAND, 0, NR_KINDS);
}

static void one_busy_thread(void)
{
	in_thread(run_some_errands);
}

static void run_phase(const char *name, int first_kind, int end_kind)
{
	opmark_begin(name);
	run_errands(size, first_kind, end_kind);
	opmark_end(name);
}

static void three_phases(void)
{
	run_phase("ask", 0, KIND_PARSE);
	run_phase("build", KIND_PARSE - 2, NR_KINDS);
	run_phase("check", 0, NR_KINDS);
}

static const struct {
	const char *name;
	void (*step)(void);
	int argc;
} shapes[] = {
	{ "loop", one_loop, 4 },	 { "threads", one_thread, 3 },
	{ "processes", one_process, 3 }, { "errands", one_errand, 3 },
	{ "ticks", one_tick, 4 },	 { "churn", one_busy_thread, 4 },
	{ "phases", three_phases, 4 },
};

static long positive(const char *text)
{
	long number = strtol(text, NULL, 10);

	if (number <= 0)
		errx(2, "'%s' is not a positive number", text);
	return number;
}

int main(int argc, char **argv)
{
	page_size = sysconf(_SC_PAGESIZE);
	dice = g_rand_new_with_seed(1);
	memory = mmap(NULL, NR_PAGES * page_size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		if (argc != shapes[i].argc || strcmp(argv[1], shapes[i].name))
			continue;
		size = argv[3] ? positive(argv[3]) : 0;
		for (long left = positive(argv[2]); left; left--)
			shapes[i].step();
		return 0;
	}
	errx(2, "usage: pitfalls SHAPE COUNT [SIZE]");
}
