/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a recording and this machine, for the head of a run. */
#pragma once

#include "libop/model/run.h"
#include "opcontrol/engine/engine.h"

/* Adds what @job and this machine tell to @info. @start is on the records' clock. */
void run_info_complete(struct op_run_info *info, const struct engine_job *job, const char *engine,
		       uint64_t start);
