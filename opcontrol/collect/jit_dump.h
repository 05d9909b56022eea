/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * jit-PID.dump, where a JIT compiler records when it put which function where. It announces the
 * file by mapping it. The format is in Linux's tools/perf/Documentation/jitdump-specification.txt.
 */
#pragma once

#include "libop/model/record.h"

struct jit_load {
	uint64_t start, end, time;
	const char *name;
};

typedef struct jit_dump jit_dump;

bool jit_dump_is_announced_by(const struct op_mapping *mapping);

/* Takes over @fd. @born is as for jit_map_new(). */
jit_dump *jit_dump_new(int fd, uint64_t born);
void jit_dump_free(jit_dump *self);

/* Reads what has been added; false if nothing has. */
bool jit_dump_update(jit_dump *self);

/* The writer has gone. */
void jit_dump_finish(jit_dump *self);

/* What was at @address at @time, or NULL. It lives as long as the dump. */
const struct jit_load *jit_dump_find(const jit_dump *self, uint64_t address, uint64_t time);

/* Whether all records up to @time have been read; the writer may still have some in its buffer. */
bool jit_dump_reaches(const jit_dump *self, uint64_t time);

/* The last time at which code took the place of other code, or 0. */
uint64_t jit_dump_last_reuse(const jit_dump *self);

/* Why reading has stopped, or NULL. */
const char *jit_dump_problem(const jit_dump *self);

/* It has stopped without giving any name. */
bool jit_dump_is_useless(const jit_dump *self);
