/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the ids of cgroups, which samples carry, to their paths and their numbers in the run. */
#pragma once

#include "libop/store/run_writer.h"

typedef struct cgroups cgroups;

/* For one run, of the cgroup at @path or, if that is NULL, of all. NULL without cgroup v2. */
cgroups *cgroups_new(const char *path, op_run_writer *writer);
void cgroups_free(cgroups *self);

void cgroups_add(cgroups *self, const struct op_new_cgroup *cgroup);

/* The id of the cgroup that a process is in now, from /proc; 0 if that cannot be told. */
uint64_t cgroups_ask(cgroups *self, uint32_t pid);

/* Its number, which is 0 if it is unknown. The first call for each writes its path. */
uint32_t cgroups_mention(cgroups *self, uint64_t id);

/* Each gets a new number at its next mention, and its path is written again. */
void cgroups_begin_segment(cgroups *self);

/* Forgets, now and then, those that were removed well before @time. */
void cgroups_expire(cgroups *self, uint64_t time);
