/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of 32 events drawn from the tables of real CPUs, shared with the benchmark. */
#pragma once

#include "libop/events/slots.h"

#include <stdlib.h>

static const struct {
	const char *cpu;
	unsigned int counters;
	unsigned int fewest_sets;
	const char *masks;
} real_lists[] = {
	{ "i386/p4", 8, 6,
	  "11 88 88 11 11 44 44 44 44 11 11 01 10 01 88 88 "
	  "22 22 88 88 88 22 22 22 11 11 10 44 44 44 44 44" },
	{ "i386/p4", 8, 6,
	  "11 44 44 22 11 44 11 22 44 11 44 88 44 11 88 88 "
	  "44 01 10 22 01 44 44 88 11 11 44 22 88 88 44 22" },
	{ "i386/nehalem", 4, 8,
	  "0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 0f "
	  "0f 0f 0f 0f 0f 0f 0f 0f 0f 0f 03 03 03 03 03 03" },
	{ "x86-64/family15h", 6, 6,
	  "08 38 08 08 38 38 3f 3f 3f 07 3f 3f 3f 3f 3f 3f "
	  "3f 3f 3f 3f 07 07 07 3f 3f 3f 07 07 07 07 07 07" },
	{ "x86-64/family15h", 6, 6,
	  "3f 07 07 07 08 3f 07 3f 07 3f 07 3f 3f 07 3f 07 "
	  "38 07 3f 3f 3f 3f 3f 07 3f 3f 07 07 38 3f 07 3f" },
	{ "x86-64/family15h", 6, 6,
	  "3f 3f 3f 3f 3f 3f 3f 3f 3f 3f 3f 3f 3f 3f 3f 3f "
	  "3f 3f 07 38 07 07 08 08 07 07 07 07 38 07 07 07" },
	{ "mips/34K", 2, 17,
	  "01 01 01 02 01 01 02 01 01 02 01 02 01 01 01 02 "
	  "02 01 01 02 02 02 02 02 01 01 02 02 02 02 01 01" },
	{ "mips/74K", 4, 12,
	  "05 05 05 05 05 0a 05 05 05 05 0a 05 05 05 0a 05 "
	  "05 05 0a 05 05 0a 05 0a 05 0a 05 05 0a 05 0a 05" },
	{ "ppc/7450", 6, 14,
	  "01 01 03 0b 03 01 01 0f 03 03 03 08 0f 01 01 01 "
	  "0f 03 0b 01 04 01 01 0f 01 04 03 01 01 0b 01 08" },
	{ "ppc64/power7", 6, 8,
	  "20 20 02 08 01 20 02 10 08 08 20 08 08 08 01 10 "
	  "10 01 02 01 01 02 02 10 01 01 08 08 02 04 10 04" },
	{ "i386/core_2", 2, 16,
	  "03 03 03 03 03 03 03 03 03 03 03 03 03 03 03 03 "
	  "03 03 03 03 03 03 03 03 03 03 03 03 03 03 01 01" },
	{ "mips/34K", 2, 16,
	  "03 03 03 02 01 01 02 01 02 02 01 02 01 02 01 01 "
	  "02 01 02 02 02 02 01 01 01 02 01 01 02 01 02 01" },
	{ "mips/74K", 4, 8,
	  "0f 0f 05 05 0a 05 05 0a 0a 0a 05 0a 05 0a 0a 05 "
	  "05 05 05 05 05 05 0a 05 0a 0a 0a 0a 05 05 0a 0a" },
};

/* Reads hexadecimal masks, separated by spaces, and returns how many there were. */
static inline unsigned int parse_masks(const char *text, uint32_t masks[OP_MAX_EVENTS])
{
	unsigned int length = 0;

	for (char *end; *text; text = end)
		masks[length++] = strtoul(text, &end, 16);
	return length;
}
