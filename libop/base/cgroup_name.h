/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What people call a cgroup: the same when choosing one to record and when selecting in reports. */
#pragma once

#include <stdbool.h>

/* Each asks about @directory, which is one component of a cgroup's path. */
bool op_cgroup_has_name(const char *directory, const char *name); /* a unit's suffix is optional */
bool op_cgroup_has_container(const char *directory, const char *id_prefix);

/* The container's 64 digits within @directory, or NULL. */
const char *op_cgroup_container_id(const char *directory);

/* Whether @path is @top or lies below it. */
bool op_cgroup_is_within(const char *path, const char *top);

/*
 * Whether @pattern names the cgroup at @path or one above it: as a path from the root, a name or a
 * container's id. Paths and names may be globs.
 */
bool op_cgroup_matches(const char *pattern, const char *path);
