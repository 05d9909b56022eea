/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a recording and this machine, for the head of a run. */
#pragma once

#include "opcontrol/record/recorder.h"

/* @start is on the records' clock. */
void run_info_init(struct op_run_info *info, const struct recording *recording, const char *engine,
		   uint64_t start);
