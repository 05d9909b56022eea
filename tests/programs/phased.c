// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * phased ROUNDS MICROSECONDS
 *
 * Each round has three marked phases of that length, which cause page faults in one and the same
 * function, at 5, 3 and 2 in every 20 microseconds. Prints each phase's faults as JSON.
 */
#include "libop/base/util.h"
#include "opmark/opmark.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR_PAGES 64
#define STEP_US 20

static const struct {
	const char *name;
	long faults_per_step;
} phases[] = { { "parse", 5 }, { "commit", 3 }, { "flush", 2 } };

static char *memory;
static size_t page_size;

static __attribute__((noinline)) void fault(void)
{
	static size_t next;

	if (!next && madvise(memory, NR_PAGES * page_size, MADV_DONTNEED))
		err(1, "madvise");
	((volatile char *)memory)[next * page_size] = 1;
	next = (next + 1) % NR_PAGES;
}

static void run_phase(const char *name, long faults, long us)
{
	uint64_t start = op_now();

	opmark_begin(name);
	for (long i = 1; i <= faults; i++) {
		fault();
		while (op_now() < start + us * OP_NS_PER_US * i / faults)
			;
	}
	opmark_end(name);
}

int main(int argc, char **argv)
{
	long rounds = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	long us = argc == 3 ? strtol(argv[2], NULL, 10) : 0, steps = us / STEP_US;

	if (rounds <= 0 || steps <= 0)
		errx(2, "usage: phased ROUNDS MICROSECONDS");
	page_size = sysconf(_SC_PAGESIZE);
	memory = mmap(NULL, NR_PAGES * page_size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (long round = 0; round < rounds; round++)
		for (size_t i = 0; i < G_N_ELEMENTS(phases); i++)
			run_phase(phases[i].name, steps * phases[i].faults_per_step, us);
	for (size_t i = 0; i < G_N_ELEMENTS(phases); i++)
		printf("%s\"%s\": %ld", i ? ", " : "{", phases[i].name,
		       rounds * steps * phases[i].faults_per_step);
	puts("}");
	return 0;
}
