/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * opcontrol --self-test: what can be trusted on this machine. It records the programs of loops.c
 * through trial.c, and holds the figures against what they are known to do.
 */
#pragma once

#include "libop/base/error.h"

#include <stdio.h>

/* Fails if any figure is wrong. What the machine lacks is only reported. */
bool self_test_run(FILE *out, GError **error);
