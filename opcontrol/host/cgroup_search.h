/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the value of --cgroup to one cgroup. */
#pragma once

#include "opcontrol/host/cgroup_tree.h"

/* Returns its path. @name is a directory, a path, a unit's name or a container's id. */
char *cgroup_search(const struct cgroup_tree *tree, const char *name, GError **error);
