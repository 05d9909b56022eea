// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/period.h"

#include "libop/model/rotation.h"

#include <glib.h>
#include <stdbool.h>

/* Loops often have lengths that 2, 3 or 5 divide. */
#define SMALLEST_PRIME 7
#define LARGEST_DIVISOR 65536

static bool has_small_factor(uint64_t number)
{
	for (uint64_t divisor = 2; divisor <= LARGEST_DIVISOR && divisor * divisor <= number;
	     divisor++)
		if (number % divisor == 0)
			return true;
	return false;
}

uint64_t op_period_draw(uint64_t requested, uint32_t *random)
{
	if (requested <= SMALLEST_PRIME / 2)
		return 1;

	uint32_t spread = MIN(requested / 16, UINT16_MAX);
	uint64_t period = requested - spread / 2 + op_random_below(random, spread + 1);

	period = MAX(period, SMALLEST_PRIME);
	while (period == requested || has_small_factor(period))
		period++;
	return period;
}
