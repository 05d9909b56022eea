// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * writes [ROUNDS [WORK]]
 *
 * In each round write_vN() writes vN 32 + N times, for N from 0 to 31, and write_table() writes
 * table[2] 64 times, evenly spread. WORK steps of arithmetic follow each write, because a hit on a
 * watchpoint takes microseconds and would otherwise slow the program only while it is watched.
 * Prints each watchable name's function and number of writes as JSON.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_ROUNDS 100
#define DEFAULT_WORK 10000
#define STEPS_PER_ROUND 64

/* clang-format off */
#define EACH_VARIABLE(X) \
	X(0)  X(1)  X(2)  X(3)  X(4)  X(5)  X(6)  X(7)  X(8)  X(9)  X(10) X(11) X(12) X(13) X(14) X(15) \
	X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
/* clang-format on */

/* Initialised, so that they lie in .data and nothing writes them by clearing .bss. */
#define DEFINE_VARIABLE(n)                                                                         \
	volatile uint64_t v##n = 1;                                                                \
	static __attribute__((noinline)) void write_v##n(uint64_t value)                           \
	{                                                                                          \
		v##n = value;                                                                      \
	}
#define DESCRIBE_VARIABLE(n) { "v" #n, "write_v" #n, write_v##n, 32 + (n) },

EACH_VARIABLE(DEFINE_VARIABLE)

volatile uint64_t table[8] = { 1 };

static __attribute__((noinline)) void write_table(uint64_t value)
{
	table[2] = value;
}

static const struct target {
	const char *name;
	const char *function;
	void (*write)(uint64_t value);
	long per_round;
} targets[] = { { "table+16", "write_table", write_table, STEPS_PER_ROUND },
		EACH_VARIABLE(DESCRIBE_VARIABLE) };

#define TARGETS (sizeof(targets) / sizeof(targets[0]))

static __attribute__((noinline)) uint64_t compute(uint64_t value, long work)
{
	for (long i = 0; i < work; i++)
		value = (value ^ (value >> 29)) * 0x9e3779b97f4a7c15;
	return value;
}

static void print_truth(long rounds)
{
	for (size_t i = 0; i < TARGETS; i++)
		printf("%s\"%s\": {\"function\": \"%s\", \"writes\": %ld}", i ? ",\n " : "{",
		       targets[i].name, targets[i].function, targets[i].per_round * rounds);
	puts("}");
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_ROUNDS;
	long work = argc > 2 ? strtol(argv[2], NULL, 10) : DEFAULT_WORK;
	long due[TARGETS] = { 0 };
	uint64_t value = 1;

	if (rounds <= 0 || work < 0)
		errx(2, "usage: writes [ROUNDS [WORK]]");
	for (long step = 0; step < rounds * STEPS_PER_ROUND; step++) {
		for (size_t i = 0; i < TARGETS; i++) {
			due[i] += targets[i].per_round;
			if (due[i] < STEPS_PER_ROUND)
				continue;
			due[i] -= STEPS_PER_ROUND;
			targets[i].write(value);
			value = compute(value, work);
		}
	}
	print_truth(rounds);
	return 0;
}
