/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cgroup2 hierarchy, as far as it is mounted. A cgroup's path is the one that /proc/PID/cgroup
 * shows, unless the mount reaches above our cgroup namespace: then it counts from the mount.
 */
#pragma once

#include "libop/base/util.h"

#include <sys/types.h>

/* Starts zeroed. */
typedef struct cgroup_tree {
	char *mount;
	char *top;  /* the path of the cgroup that is mounted there */
	char *home; /* the path of our namespace's root */
} cgroup_tree;

/* Fails on a machine without cgroup v2. */
bool cgroup_tree_open(struct cgroup_tree *self, GError **error);

/* The same, given the texts of /proc/self/mountinfo and /proc/self/cgroup. */
bool cgroup_tree_parse(struct cgroup_tree *self, const char *mounts, const char *membership,
		       GError **error);
void cgroup_tree_clear(struct cgroup_tree *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cgroup_tree, cgroup_tree_clear)

/* NULL if @path lies outside the mount. */
char *cgroup_tree_directory(const struct cgroup_tree *self, const char *path);

/* The id that samples carry; 0 if there is no such cgroup. */
uint64_t cgroup_tree_id(const struct cgroup_tree *self, const char *path);

/* The paths of @path and of all below it. Each is followed by its descendants. */
GPtrArray *cgroup_tree_list(const struct cgroup_tree *self, const char *path);

/* The pid_t of the processes in all of those. */
GArray *cgroup_tree_processes(const struct cgroup_tree *self, const char *path);

/* NULL if the process is gone. */
char *cgroup_tree_path_of(const struct cgroup_tree *self, pid_t pid);

/* Of the cgroup whose directory is open as @fd. */
bool cgroup_is_removed(int fd);
