// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * crowd THREADS SECONDS: beside that many sleeping threads, calls getsid() at a steady rate for so
 * long, and prints how often.
 */
#include "libop/base/util.h"

#include "bench/programs/sleepers.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define STEPS_PER_CALL 5000

int main(int argc, char **argv)
{
	uint64_t threads, seconds, calls = 0;

	if (argc != 3 || !op_parse_u64(argv[1], &threads) || !op_parse_u64(argv[2], &seconds))
		errx(2, "usage: crowd THREADS SECONDS");
	start_sleepers(threads);
	for (uint64_t end = op_now() + seconds * OP_NS_PER_S; op_now() < end; calls++) {
		getsid(0);
		for (volatile int step = 0; step < STEPS_PER_CALL; step++)
			;
	}
	printf("%" PRIu64 "\n", calls);
	return 0;
}
