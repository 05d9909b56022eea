/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is measured. Every program describes it so, and both engines take it. */
#pragma once

#include "opcontrol/host/cgroup_tree.h"

#include <sys/types.h>

enum target_kind {
	TARGET_COMMAND,	  /* from its exec on, with all that it starts */
	TARGET_PROCESSES, /* that already run, with all that they start */
	TARGET_THREADS,	  /* alone */
	TARGET_CPUS,
	TARGET_SYSTEM,
	TARGET_CGROUP, /* with those below it */
};

/* Starts zeroed. */
typedef struct target {
	enum target_kind kind;
	char **command; /* or NULL; for another kind, it only sets the length of the run */
	GArray *ids;	/* sorted ints: tasks or CPUs, or the command once it is forked; or NULL */
	char *cgroup;	/* its path in @tree */
	struct cgroup_tree tree;
	int cgroup_fd; /* its directory; open if @cgroup is set */
	bool is_mixed; /* several kinds were chosen, which the caller refuses in its own words */
} owned_target;

void target_clear(struct target *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(owned_target, target_clear)

void target_choose(struct target *self, enum target_kind kind);
void target_add(struct target *self, enum target_kind kind, int id);

/* @name is as for cgroup_search(). The root of the hierarchy is the whole system. */
bool target_choose_cgroup(struct target *self, const char *name, GError **error);

/* As in "processes 12,34", or the command. */
char *target_describe(const struct target *self);

static inline bool target_is_given(const struct target *self)
{
	return self->kind != TARGET_COMMAND || self->command;
}

/* Whether it is watched CPU by CPU and spans programs, rather than being certain tasks. */
static inline bool target_is_cpus(const struct target *self)
{
	return self->kind == TARGET_CPUS || self->kind == TARGET_SYSTEM ||
	       self->kind == TARGET_CGROUP;
}

/* Its lanes are CPUs, idle time included. A cgroup's clock stands while its tasks do. */
static inline bool target_is_whole_cpus(const struct target *self)
{
	return self->kind == TARGET_CPUS || self->kind == TARGET_SYSTEM;
}

static inline bool target_is_removed(const struct target *self)
{
	return self->cgroup && cgroup_is_removed(self->cgroup_fd);
}

static inline unsigned int target_nr_ids(const struct target *self)
{
	return self->ids ? self->ids->len : 0;
}

static inline int target_id(const struct target *self, unsigned int index)
{
	return g_array_index(self->ids, int, index);
}
