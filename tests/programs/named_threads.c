// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * named_threads COUNT: causes COUNT page faults, and a few more to start up. A thread "req-worker"
 * has 50% of them; another has 25% as "before", then 15% as "after\xff\n"; and a forked child,
 * which keeps its parent's name, has 10%.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;

static __attribute__((noinline)) void fault(long percent)
{
	size_t size = getpagesize();
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	for (long i = 0; i < count * percent / 100; i++) {
		*(volatile char *)page = 1;
		madvise(page, size, MADV_DONTNEED);
	}
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "req-worker");
	fault(50);
	return NULL;
}

static void *change_name(void *unused)
{
	prctl(PR_SET_NAME, "before");
	fault(25);
	prctl(PR_SET_NAME, "after\xff\n");
	fault(15);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t first, second;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: named_threads COUNT");
	count = strtol(argv[1], NULL, 0);
	if (!fork()) {
		fault(10);
		return EXIT_SUCCESS;
	}
	if (pthread_create(&first, NULL, work, NULL) ||
	    pthread_create(&second, NULL, change_name, NULL))
		errx(EXIT_FAILURE, "cannot start a thread");
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return wait(NULL) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
