/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The period that a counter really samples with. */
#pragma once

#include <stdint.h>

/*
 * A period that shares a factor with a loop's length samples the same places of the loop for ever.
 * This draws a prime near @requested instead, never @requested itself; 1 for the smallest requests.
 */
uint64_t op_period_draw(uint64_t requested, uint32_t *random);
