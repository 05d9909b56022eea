// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is taken for an unwind table, and for Go's table of functions. */
#include "libop/symbols/function_lists.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void check_name(void *context, uint64_t address, uint64_t size, const char *name)
{
	const struct op_section *section = context;
	const uint8_t *start = (const uint8_t *)name;

	g_assert(!*name || (start >= section->bytes &&
			    start + strlen(name) < section->bytes + section->size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct op_section section = { data, size, 0x2000 }, text = { NULL, 0x40, 0x1000 };

	op_list_unwound_functions(&section, 4, check_name, &section);
	op_list_unwound_functions(&section, 8, check_name, &section);
	op_list_go_functions(&section, &text, check_name, &section);
	return 0;
}
