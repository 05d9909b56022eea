/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allows for what a recording knows to be wrong with its own counts. */
#pragma once

#include "libop/estimate/estimate.h"
#include "libop/model/record.h"

void op_flaw_add(struct op_flaw *sum, struct op_flaw flaw);

/* After op_total_compute(). A total with a flaw is never exact. */
void op_total_allow_for_flaw(struct op_total *total, struct op_flaw flaw);
