/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers in a recorder's file, in any locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The nanoseconds in "s", "ms", "nanoseconds" and the like; 0 for any other word. */
double op_time_unit(const char *word);

/* Decimal, with a point or comma and an exponent, or 0x. Returns what follows it, or NULL. */
const char *op_scan_time(const char *text, long double *time);

/* Digits in base 10 or 16. Returns what follows them, or NULL if there are none or too many. */
const char *op_scan_digits(const char *text, unsigned int base, uint64_t *number);

static inline bool op_has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}
