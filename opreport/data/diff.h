/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a comparison, as JSON has them. */
#pragma once

#include "opreport/compare/comparison.h"
#include "opreport/data/json_values.h"

json_t *from_difference(const struct difference *d);
json_t *from_side(const pairing *p, int side);
