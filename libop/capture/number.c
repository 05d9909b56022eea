// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/number.h"

#include <glib.h>

#define MAX_DIGITS 36 /* that fit in 128 bits */
#define MAX_EXPONENT 30

double op_time_unit(const char *word)
{
	static const struct {
		double ns;
		const char *words[7];
	} units[] = {
		{ 1e9, { "s", "sec", "secs", "seconds" } },
		{ 1e6, { "ms", "msec", "milliseconds" } },
		{ 1e3, { "us", "\u00b5s", "\u03bcs", "\xb5s", "usec", "microseconds" } },
		{ 1, { "ns", "nsec", "nanoseconds" } },
		{ 1e-3, { "ps", "psec", "picoseconds" } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		for (const char *const *known = units[i].words; *known; known++)
			if (!g_ascii_strcasecmp(word, *known))
				return units[i].ns;
	return 0;
}

const char *op_scan_digits(const char *text, unsigned int base, uint64_t *number)
{
	const char *end = text;
	int digit;

	for (*number = 0; (digit = g_ascii_xdigit_value(*end)) >= 0 && digit < (int)base; end++)
		if (__builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, digit, number))
			return NULL;
	return end > text ? end : NULL;
}

static const char *scan_sign(const char *text, int *sign)
{
	*sign = *text == '-' ? -1 : 1;
	return text + (*text == '-' || *text == '+');
}

static const char *scan_exponent(const char *text, int *exponent)
{
	uint64_t size;
	int sign;

	if (*text != 'e' && *text != 'E')
		return text;
	text = op_scan_digits(scan_sign(text + 1, &sign), 10, &size);
	if (!text || size > MAX_EXPONENT)
		return NULL;
	*exponent += sign * (int)size;
	return text;
}

/* strtold() would heed the locale, and is several times slower. */
static const char *scan_decimal(const char *text, long double *number)
{
	unsigned __int128 digits = 0;
	int nr_digits = 0, exponent = 0;
	long double power = 1;
	bool in_fraction = false;

	for (;; text++) {
		if (g_ascii_isdigit(*text)) {
			digits = digits * 10 + (*text - '0');
			nr_digits++;
			exponent -= in_fraction;
		} else if ((*text == '.' || *text == ',') && !in_fraction) {
			in_fraction = true;
		} else {
			break;
		}
	}
	text = scan_exponent(text, &exponent);
	for (int i = 0; i < ABS(exponent); i++)
		power *= 10;
	*number = exponent < 0 ? (long double)digits / power : (long double)digits * power;
	return nr_digits && nr_digits <= MAX_DIGITS ? text : NULL;
}

const char *op_scan_time(const char *text, long double *time)
{
	uint64_t ticks;
	int sign;

	if (op_has_hex_prefix(text)) {
		text = op_scan_digits(text + 2, 16, &ticks);
		*time = ticks;
		return text;
	}
	text = scan_decimal(scan_sign(text, &sign), time);
	*time *= sign;
	return text;
}
