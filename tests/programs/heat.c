// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * heat ROUNDS WORK
 *
 * Writes the 32 words of heat[] evenly through the run, with WORK steps of arithmetic in each
 * round. Each four are written as often as each other: the first once in eight rounds, and so on up
 * to the last in every round. Prints the number of writes to each, as JSON.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define VARIABLES 32
#define PER_SET 4
#define SETS (VARIABLES / PER_SET)

volatile uint64_t heat[VARIABLES] = { 1 };

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: heat ROUNDS WORK");

	long rounds = strtol(argv[1], NULL, 10), work = strtol(argv[2], NULL, 10);
	long writes[VARIABLES] = { 0 };
	uint64_t value = 1;

	for (long round = 0; round < rounds; round++) {
		for (int i = 0; i < VARIABLES; i++) {
			long often = i / PER_SET + 1;

			for (long step = 0; step < work / VARIABLES; step++)
				value = (value ^ (value >> 29)) * 0x9e3779b97f4a7c15;
			if (round * often % SETS < often) {
				heat[i] = value;
				writes[i]++;
			}
		}
	}
	for (int i = 0; i < VARIABLES; i++)
		printf("%c%ld", i ? ',' : '[', writes[i]);
	puts("]");
	return 0;
}
