// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/bin_values.h"

#include "libop/base/util.h"

#include <math.h>

struct op_figure bin_rate(const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin->figures[column];
	double seconds = (double)bin->recorded_ns / OP_NS_PER_S;

	rate.estimate /= seconds;
	rate.low /= seconds;
	rate.high /= seconds;
	return rate;
}

char *format_rate(double rate, double (*rounding)(double))
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	size_t prefix = 0;

	if (rate <= 0)
		return g_strdup("0");

	double place = pow(10, floor(log10(rate)) - 2);

	/* So that a rate of just three digits is not moved by the error of a division. */
	rate = rounding(round(rate / place * 1e6) / 1e6) * place;
	for (; rate >= 999.5 && prefix < G_N_ELEMENTS(prefixes) - 1; prefix++)
		rate /= 1000;
	return g_strdup_printf("%.*f%s", MAX(2 - (int)floor(log10(rate * 1.0001)), 0), rate,
			       prefixes[prefix]);
}
