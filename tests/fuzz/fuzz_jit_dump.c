// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a jitdump file. Each of its words is then looked up as an address. */
#include "opcontrol/collect/jit_dump.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file("jit-1.dump", (const char *)data, size);
	jit_dump *dump = jit_dump_new(open(path, O_RDONLY | O_CLOEXEC), 0);
	uint64_t address;

	jit_dump_update(dump);
	jit_dump_finish(dump);
	for (size_t at = 0; at + sizeof(address) <= size; at++) {
		memcpy(&address, data + at, sizeof(address));

		const struct jit_load *load = jit_dump_find(dump, address, at);

		g_assert(!load || (load->start <= address && address < load->end &&
				   load->time <= at && *load->name));
	}
	jit_dump_free(dump);
	return 0;
}
