/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes processes that are already running, from /proc. One that ends meanwhile is left out. */
#pragma once

#include "libop/model/record.h"

#include <sys/types.h>

/*
 * Appends an OP_TASK_PRESENT record for each thread, then the mappings, the executable's first, of
 * @pid and its descendants, or of every process if @pid is -1.
 */
void snapshot_processes(pid_t pid, uint64_t time, GPtrArray *records);

/* The pid_t of those processes. */
GArray *snapshot_pids(pid_t pid);

/* The pid_t of every living thread of @pid and of its descendants. */
GArray *snapshot_threads(pid_t pid);

/* The record of our own executable mapping that holds @address, or NULL. */
struct op_record *snapshot_own_mapping(uintptr_t address);
