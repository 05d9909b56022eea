// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Causes 1,000 page faults in touch(): 600 called from left(), and 400 from descend(), which
 * right() calls and which first calls itself 20 times, or as often as the argument says.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LEFT_FAULTS 600
#define RIGHT_FAULTS 400

/* Counting after a call rules out a tail call. */
static volatile int returns;
static volatile char *next_page;
static long recursions = 20;

static __attribute__((noinline)) void advance(void)
{
	next_page += getpagesize();
}

/* The fault comes between two calls, where the frame is sure to be set up. */
static __attribute__((noinline)) void touch(void)
{
	advance();
	*next_page = 1;
	advance();
}

static __attribute__((noinline)) void left(void)
{
	for (int i = 0; i < LEFT_FAULTS; i++)
		touch();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void descend(long levels)
{
	if (levels)
		descend(levels - 1);
	else
		touch();
	returns++;
}

static __attribute__((noinline)) void right(void)
{
	for (int i = 0; i < RIGHT_FAULTS; i++)
		descend(recursions);
}

int main(int argc, char **argv)
{
	size_t size = (size_t)2 * (LEFT_FAULTS + RIGHT_FAULTS) * getpagesize();
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	/* This fails only on a kernel that has no huge pages. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	next_page = memory;
	if (argc > 1)
		recursions = strtol(argv[1], NULL, 10);
	left();
	right();
	return 0;
}
