// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fixed_writes ADDRESS ROUNDS
 *
 * In each round, writes the Nth 8-byte word from ADDRESS 32 + N times, for N from 0 to 31, evenly
 * spread. A whole-system watchpoint needs an address that is known beforehand and that no other
 * process uses. Work follows each write, so that being watched hardly slows the program.
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define WORDS 32
#define STEPS_PER_ROUND 64
#define WORK 2000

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
			if (step * (WORDS + n) % STEPS_PER_ROUND < WORDS + n)
				words[n] = step;
			for (volatile int i = 0; i < WORK; i++)
				continue;
		}
	}
	return 0;
}
