// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * faults COUNT [plain|threads|forks|exec|migrate|lockstep]...
 *
 * Causes COUNT page faults (a multiple of 400) at a steady rate: 50% in fault_50(), 30% in
 * fault_30() and 20% in fault_20(), in a shuffled order. Prints those numbers as JSON. Starting a
 * process or a thread costs up to a few hundred more, elsewhere.
 *
 * "migrate" combines with the other modes. "lockstep" repeats 75 faults in fault_75() and 25 in
 * fault_25() instead, which a sampler with a fixed period of 100 sees as one function.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUND 100
#define WORKERS 4
#define ROUNDS_PER_MOVE 7

/* Each stores another value, so that the compiler cannot merge them. */
#define DEFINE_FAULT(percent)                                                                      \
	static __attribute__((noinline)) void fault_##percent(volatile char *page)                 \
	{                                                                                          \
		*page = (percent);                                                                 \
	}

DEFINE_FAULT(50)
DEFINE_FAULT(30)
DEFINE_FAULT(20)
DEFINE_FAULT(75)
DEFINE_FAULT(25)

typedef void (*fault_fn)(volatile char *page);

static bool threads, forks, exec, migrate, lockstep, quiet;
static long rounds;
static cpu_set_t allowed_cpus;

static void move_to_next_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t next;

	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, &allowed_cpus));
	CPU_ZERO(&next);
	CPU_SET(cpu, &next);
	if (sched_setaffinity(0, sizeof(next), &next))
		err(1, "sched_setaffinity");
}

static fault_fn function_at(int position)
{
	if (lockstep)
		return position < 75 ? fault_75 : fault_25;
	if (position < 50)
		return fault_50;
	return position < 80 ? fault_30 : fault_20;
}

static void shuffle(fault_fn *order, unsigned int *seed)
{
	for (int i = ROUND - 1; i > 0; i--) {
		int other = rand_r(seed) % (i + 1);
		fault_fn moved = order[i];

		order[i] = order[other];
		order[other] = moved;
	}
}

static void *work(void *unused)
{
	size_t page = sysconf(_SC_PAGESIZE);
	size_t size = ROUND * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fault_fn order[ROUND];
	unsigned int seed = 1;

	if (memory == MAP_FAILED)
		err(1, "mmap");
	/* This fails only on a kernel that has no huge pages. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (int i = 0; i < ROUND; i++)
		order[i] = function_at(i);

	for (long round = 0; round < rounds; round++) {
		if (migrate && round % ROUNDS_PER_MOVE == 0)
			move_to_next_cpu();
		if (!lockstep)
			shuffle(order, &seed);
		for (int i = 0; i < ROUND; i++)
			order[i](memory + i * page);
		if (madvise(memory, size, MADV_DONTNEED))
			err(1, "madvise");
	}
	return NULL;
}

static void work_in_threads(void)
{
	pthread_t workers[WORKERS];

	rounds /= WORKERS;
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&workers[i], NULL, work, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}

static void work_in_children(void)
{
	int status;

	rounds /= WORKERS;
	for (int i = 0; i < WORKERS; i++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			work(NULL);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		if (status)
			errx(1, "a child failed");
}

static void work_across_exec(const char *self)
{
	char rest[32];

	rounds /= 2;
	work(NULL);
	snprintf(rest, sizeof(rest), "%ld", rounds * ROUND);
	execl("/proc/self/exe", self, rest, "quiet", migrate ? "migrate" : "plain",
	      lockstep ? "lockstep" : "plain", NULL);
	err(1, "exec");
}

static void set_mode(const char *word)
{
	static const struct {
		const char *name;
		bool *flag;
	} modes[] = {
		{ "threads", &threads }, { "forks", &forks },	    { "exec", &exec },
		{ "migrate", &migrate }, { "lockstep", &lockstep }, { "quiet", &quiet },
	};

	for (size_t i = 0; i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (!strcmp(word, modes[i].name)) {
			*modes[i].flag = true;
			return;
		}
	}
	if (strcmp(word, "plain") != 0)
		errx(2, "unknown mode %s", word);
}

static void print_truth(void)
{
	printf("{\"total\": %ld, \"functions\": ", rounds * ROUND);
	if (lockstep)
		printf("{\"fault_75\": %ld, \"fault_25\": %ld}}\n", rounds * 75, rounds * 25);
	else
		printf("{\"fault_50\": %ld, \"fault_30\": %ld, \"fault_20\": %ld}}\n", rounds * 50,
		       rounds * 30, rounds * 20);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	for (int i = 2; i < argc; i++)
		set_mode(argv[i]);
	rounds = count / ROUND;
	if (count <= 0 || count % ROUND || (!quiet && rounds % WORKERS))
		errx(2, "the first argument must be a multiple of %d", ROUND * WORKERS);
	if (sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus))
		err(1, "sched_getaffinity");
	if (!quiet)
		print_truth();

	if (threads)
		work_in_threads();
	else if (forks)
		work_in_children();
	else if (exec)
		work_across_exec(argv[0]);
	else
		work(NULL);
	return 0;
}
