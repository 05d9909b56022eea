/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The engine in which oprofile.ko rotates the sets and times the slices.
 *
 * config.c writes the plan into the files of /dev/oprofile. One thread, in engine.c, reads the
 * driver's buffer through records.c, and adds the mappings and tasks that a tracker on each CPU
 * reports, since the driver knows only addresses. For a target other than the whole system,
 * family.c keeps the target's of those, and sum.c makes one lane of the CPUs' slices.
 */
#pragma once

#include "opcontrol/engine/engine.h"

/* Includes a trial start, so that a refusal comes while another engine can still be chosen. */
struct engine *driver_engine_open(const struct engine_job *job, struct queue *queue,
				  GError **error);
