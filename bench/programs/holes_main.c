// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * holes MILLISECONDS THREADS: beside that many sleeping threads, reads the clock in a loop for that
 * much running time, and prints how much was taken from it. A gap between two readings is time in
 * which something else had the CPU.
 */
#include "libop/base/util.h"

#include "bench/programs/sleepers.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define SHORTEST_HOLE_NS 500
/* Longer ones are mostly other programs' turns, and are added up apart. */
#define LONGEST_HOLE_NS (100 * OP_NS_PER_US)

int main(int argc, char **argv)
{
	uint64_t ms, threads, ran = 0, holes = 0, nr_holes = 0, away = 0;

	if (argc != 3 || !op_parse_u64(argv[1], &ms) || !op_parse_u64(argv[2], &threads)) {
		fputs("usage: holes MILLISECONDS THREADS\n", stderr);
		return 2;
	}
	start_sleepers(threads);
	for (uint64_t last = op_now(), now; ran < ms * OP_NS_PER_MS; last = now) {
		now = op_now();
		if (now - last < SHORTEST_HOLE_NS) {
			ran += now - last;
		} else if (now - last <= LONGEST_HOLE_NS) {
			holes += now - last;
			nr_holes++;
		} else {
			away += now - last;
		}
	}
	printf("{\"ran\": %" PRIu64 ", \"holes\": %" PRIu64 ", \"nr_holes\": %" PRIu64
	       ", \"away\": %" PRIu64 ", \"cpu\": %.0f}\n",
	       ran, holes, nr_holes, away, 1e9 * (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
