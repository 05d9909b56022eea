// SPDX-License-Identifier: GPL-2.0-or-later
/* Stands in for libFuzzer in other builds: gives each file that is named to the target. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autofree char *input = NULL;
		size_t size;

		fprintf(stderr, "Running: %s\n", argv[i]);
		g_assert(g_file_get_contents(argv[i], &input, &size, NULL));
		LLVMFuzzerTestOneInput((const uint8_t *)input, size);
	}
	return 0;
}
