/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums samples by who ran them: a process, a thread, a CPU or a cgroup. */
#pragma once

#include "opreport/model/tallies.h"

/* What tells groups apart. */
enum group_by {
	BY_PROCESS = 1 << 0, /* its pid, executable and name, since pids are reused */
	BY_COMM = 1 << 1,    /* the name of its thread */
	BY_TID = 1 << 2,
	BY_CPU = 1 << 3,
	BY_CGROUP = 1 << 4,
	BY_THREAD = BY_PROCESS | BY_COMM | BY_TID,
};

/* As in struct op_hit. What does not tell groups apart is 0. */
struct group_key {
	uint32_t pid, tid, cpu;
	const struct op_binary *application;
	const char *process, *comm, *cgroup;
};

struct group {
	struct group_key key;
	struct tallies tallies;
	GHashTable *functions; /* struct tallies, by function; NULL unless wanted */
};

typedef struct grouping {
	unsigned int by; /* of enum group_by */
	bool wants_functions;
	GHashTable *groups; /* a set */
} grouping;

grouping *grouping_new(unsigned int by, bool wants_functions);
void grouping_free(grouping *self);

/* Returns the group that @hit went to. */
const struct group *grouping_add(grouping *self, const struct op_hit *hit);

/* Whether it goes by cgroups, and no sample had one. */
bool grouping_lacks_cgroups(const grouping *self);

/* "process", "thread", "cpu" or "cgroup": the finest of @by. */
const char *group_noun(unsigned int by);

/* What that one is called in @key. A new, printable string. */
char *group_name(const struct group_key *key, unsigned int by);
