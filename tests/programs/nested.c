// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Computes and reads /dev/zero in turn, three calls deep. Prints its pid and the three return
 * addresses, innermost first, as JSON.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define ROUNDS 200
#define WORK 20000

static uintptr_t returns[3];

/* Each notes its return address last, which rules out a tail call. */
static __attribute__((noinline)) void inner(int zeroes)
{
	static char sink[256 * 1024];

	for (int round = 0; round < ROUNDS; round++) {
		for (volatile int i = 0; i < WORK; i++)
			continue;
		if (read(zeroes, sink, sizeof(sink)) < 0)
			err(1, "/dev/zero");
	}
	returns[0] = (uintptr_t)__builtin_return_address(0);
}

static __attribute__((noinline)) void middle(int zeroes)
{
	inner(zeroes);
	returns[1] = (uintptr_t)__builtin_return_address(0);
}

static __attribute__((noinline)) void outer(int zeroes)
{
	middle(zeroes);
	returns[2] = (uintptr_t)__builtin_return_address(0);
}

int main(void)
{
	int zeroes = open("/dev/zero", O_RDONLY);

	if (zeroes < 0)
		err(1, "/dev/zero");
	outer(zeroes);
	printf("{\"pid\": %d, \"returns\": [%ju, %ju, %ju]}\n", getpid(), (uintmax_t)returns[0],
	       (uintmax_t)returns[1], (uintmax_t)returns[2]);
	return 0;
}
