// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * instructions MILLIONS [syscalls|phases]
 *
 * Runs that many million instructions in user mode: 50% in run_50(), then 30% in run_30(), then 20%
 * in run_20(). The counts are exact on arm64 and rough elsewhere. "syscalls" spreads work in
 * the kernel evenly among them; "phases" turns heavy work there on and off every few milliseconds.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP 100000
#define LOOP_LENGTH 100

static int zeroes = -1;
static bool phases;

/* How many system calls follow the next step. */
static int calls_due(void)
{
	static unsigned int random = 1, left, calls;

	if (!phases)
		return zeroes >= 0;
	if (!left--) {
		random = random * 1664525 + 1013904223;
		calls = calls ? 0 : 10;
		left = (random >> 16) % (calls ? 16 : 128);
	}
	return (int)calls;
}

static inline __attribute__((always_inline)) void step(void)
{
	static char sink[128 * 1024];
	long loops = STEP / LOOP_LENGTH;

#ifdef __aarch64__
	asm volatile("1: .rept %c1\n nop\n .endr\n subs %0, %0, #1\n b.ne 1b"
		     : "+r"(loops)
		     : "i"(LOOP_LENGTH - 2)
		     : "cc");
#else
	while (loops--)
		asm volatile(".rept %c0; nop; .endr" : : "i"(LOOP_LENGTH - 2));
#endif
	for (int calls = calls_due(); calls; calls--)
		if (read(zeroes, sink, sizeof(sink)) < 0)
			err(1, "/dev/zero");
}

#define DEFINE_RUN(percent)                                                                        \
	static __attribute__((noinline)) void run_##percent(long steps)                            \
	{                                                                                          \
		for (long i = 0; i < steps * (percent) / 100; i++)                                 \
			step();                                                                    \
	}

DEFINE_RUN(50)
DEFINE_RUN(30)
DEFINE_RUN(20)

int main(int argc, char **argv)
{
	long steps = argc > 1 ? strtol(argv[1], NULL, 10) * (1000000 / STEP) : 0;

	phases = argc > 2 && strcmp(argv[2], "phases") == 0;
	if (steps <= 0 || (argc > 2 && !phases && strcmp(argv[2], "syscalls") != 0))
		errx(2, "usage: instructions MILLIONS [syscalls|phases]");
	if (argc > 2) {
		zeroes = open("/dev/zero", O_RDONLY);
		if (zeroes < 0)
			err(1, "/dev/zero");
	}
	run_50(steps);
	run_30(steps);
	run_20(steps);
	return 0;
}
