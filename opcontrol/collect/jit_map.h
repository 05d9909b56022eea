/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /tmp/perf-PID.map, where a JIT compiler lists its code in lines of "START SIZE NAME". */
#pragma once

#include <stdint.h>

/* Its bounds never change. Its name does, if a later line claims any of it for other code. */
struct jit_function {
	uint64_t start, end;
	const char *name;
	const char *listed[2]; /* the first two names that it was given */
};

typedef struct jit_map jit_map;

/* @born is when the process began its program, on the records' clock; 0 if that is not known. */
jit_map *jit_map_new(uint32_t pid, uint64_t born);
void jit_map_free(jit_map *self);

/* Reads what has been added to the file, which need not exist yet. */
void jit_map_update(jit_map *self);

/* Reads the rest and lets go of the file, whose name may now pass to another process. */
void jit_map_finish(jit_map *self);

/* Lives as long as the map. NULL if no line covers @address. */
const struct jit_function *jit_map_find(const jit_map *self, uint64_t address);

/* Why names are missing, or NULL. */
const char *jit_map_problem(const jit_map *self);
