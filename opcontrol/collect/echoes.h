/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The marks that the next segment must repeat to put its samples in their phases: the begins of
 * open activities, and the latest marks, which run ahead of the samples.
 */
#pragma once

#include "libop/store/run_writer.h"

typedef struct echoes echoes;

echoes *echoes_new(void);
void echoes_free(echoes *self);

void echoes_add(echoes *self, const struct op_mark *mark);

/* No sample from before @time is still to be written. */
void echoes_expire(echoes *self, uint64_t time);

/* The last marks of a segment that ends at @time, and then the first of the next. */
void echoes_end_segment(echoes *self, uint64_t time, op_run_writer *writer);
void echoes_begin_segment(const echoes *self, op_run_writer *writer);
