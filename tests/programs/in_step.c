// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * in_step loop|threads ROUNDS PARSE RENDER
 *
 * Each round causes PARSE page faults in parse(), then RENDER in render(), and calls madvise()
 * once. With "threads", each round is a new thread.
 *
 * in_step wakeups ROUNDS
 *
 * Each round sleeps, so that the program is woken, but it wakes nobody.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *memory;
static long page, parsed, rendered;

static __attribute__((noinline)) void parse(void)
{
	for (long i = 0; i < parsed; i++)
		((volatile char *)memory)[i * page] = 1;
}

static __attribute__((noinline)) void render(void)
{
	for (long i = parsed; i < parsed + rendered; i++)
		((volatile char *)memory)[i * page] = 2;
}

static void *one_round(void *unused)
{
	parse();
	render();
	if (madvise(memory, (parsed + rendered) * page, MADV_DONTNEED))
		err(1, "madvise");
	return NULL;
}

static void one_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, one_round, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

int main(int argc, char **argv)
{
	long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (argc == 3 && !strcmp(argv[1], "wakeups")) {
		while (rounds--)
			usleep(100);
		return 0;
	}
	if (argc != 5)
		errx(2, "give a mode, the rounds, and the faults of each function");
	page = sysconf(_SC_PAGESIZE);
	parsed = strtol(argv[3], NULL, 10);
	rendered = strtol(argv[4], NULL, 10);
	memory = mmap(NULL, (parsed + rendered) * page, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	while (rounds--) {
		if (!strcmp(argv[1], "threads"))
			one_thread();
		else
			one_round(NULL);
	}
	return 0;
}
