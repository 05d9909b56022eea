// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fixed_writes ADDRESS ROUNDS
 *
 * In each round, writes each of 32 8-byte words at ADDRESS between 32 and 63 times, evenly spread.
 * A whole-system watchpoint needs an address that is known beforehand and that no other process
 * uses.
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define WORDS 32
#define STEPS_PER_ROUND 64
#define WORK 3000

/* All differ, but each four add up to the same, so that watching any set costs as much. */
static int writes_per_round(int word)
{
	int set = word / 4, place = word % 4;

	return WORDS + 8 * place + (place % 2 ? 7 - set : set);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: fixed_writes ADDRESS ROUNDS");

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void *address = (void *)strtoul(argv[1], NULL, 0);
	long steps = strtol(argv[2], NULL, 10) * STEPS_PER_ROUND;
	volatile uint64_t *words = mmap(address, WORDS * sizeof(*words), PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (words == MAP_FAILED)
		err(1, "%s", argv[1]);
	for (long step = 0; step < steps; step++) {
		for (int n = 0; n < WORDS; n++) {
			if (step * writes_per_round(n) % STEPS_PER_ROUND < writes_per_round(n))
				words[n] = step;
			asm volatile(".rept %c0; nop; .endr" : : "i"(WORK));
		}
	}
	return 0;
}
