// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/flaw.h"

#include <math.h>

void op_flaw_add(struct op_flaw *sum, struct op_flaw flaw)
{
	sum->lacks |= flaw.lacks;
	sum->excess += MIN(flaw.excess, UINT64_MAX - sum->excess);
}

void op_total_allow_for_flaw(struct op_total *total, struct op_flaw flaw)
{
	struct op_figure *figure = &total->figure;
	double excess = fmin((double)flaw.excess, figure->estimate);

	if (!figure->measured || (!flaw.lacks && !excess))
		return;
	if (figure->exact)
		total->spread.freedom = 1; /* any will do where nothing is left to chance */
	figure->exact = total->unattributed.exact = false;
	figure->open_ended |= flaw.lacks;
	figure->shape.schedule = 0;
	figure->low = fmax(figure->low - excess, 0);
	total->spread.excess += excess;
	total->spread.doubt = hypot(total->spread.doubt, excess);
}
