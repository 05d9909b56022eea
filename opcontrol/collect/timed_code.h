/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names anonymous code by what its jitdump file says was there when it was sampled.
 *
 * A symbol holds for a whole run, and the record that names a sample may be written long after it.
 * So the run is cut into periods, in each of which an area of memory is an image of its own. They
 * have one path, and reports merge them.
 */
#pragma once

#include "libop/store/run_writer.h"
#include "opcontrol/collect/images.h"

typedef struct timed_code timed_code;

/* Takes over @dump_fd. @born is as for jit_map_new(). */
timed_code *timed_code_new(images *all, int dump_fd, uint64_t born);
void timed_code_free(timed_code *self);

/*
 * @address lies in the area from @start to @end, whose images have @path. False if the file is of
 * no use.
 */
bool timed_code_locate(timed_code *self, const char *path, uint64_t start, uint64_t end,
		       uint64_t address, uint64_t time, struct op_location *location);

/* Why names may be missing, or NULL. */
const char *timed_code_problem(const timed_code *self);

/* As their namesakes in anon_code.h. */
void timed_code_finish(timed_code *self);
void timed_code_write(timed_code *self, op_run_writer *writer);
void timed_code_begin_run(timed_code *self);
