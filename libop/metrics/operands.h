/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which recorded event a name in a metric stands for. */
#pragma once

#include "libop/metrics/metric.h"

#define OP_OPERAND_UNKNOWN (-1)
#define OP_OPERAND_AMBIGUOUS (-2)

/* The place among @events of the one that @text spells, or one of the above. */
int op_operand_find(struct op_metric_events events, const char *text);

/* For a vendor's formula, in which a bare name means both modes. */
int op_operand_find_strictly(struct op_metric_events events, const char *text);
