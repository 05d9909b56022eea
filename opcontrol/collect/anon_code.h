/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code of one process that no file holds: its images, and the JIT compiler's names for it. */
#pragma once

#include "libop/store/run_writer.h"
#include "opcontrol/collect/images.h"

typedef struct anon_code anon_code;

/* @born is as for jit_map_new(). */
anon_code *anon_code_new(images *all, uint32_t pid, uint64_t born);
void anon_code_free(anon_code *self);

/* @mapping announces a jitdump file. */
void anon_code_add_dump(anon_code *self, const struct op_mapping *mapping);

/* @address lies in a mapping from @start to @end, which @label describes: "anon" or "[heap]". */
struct op_location anon_code_locate(anon_code *self, const char *label, uint64_t start,
				    uint64_t end, uint64_t address, uint64_t time);

/* The process has ended, or runs another program. */
void anon_code_finish(anon_code *self);

/* Adds the names that are new or have changed. Call it before images_write(). */
void anon_code_write(anon_code *self, op_run_writer *writer);

/* The next run starts without names. */
void anon_code_begin_run(anon_code *self);
