/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes processes that are already running, from /proc. One that ends meanwhile is left out. */
#pragma once

#include "libop/model/record.h"
#include "opcontrol/host/target.h"

#include <sys/types.h>

/*
 * Appends an OP_TASK_PRESENT record for each thread, then the mappings, the executable's first, of
 * @pid and its descendants, or of every process if @pid is -1.
 */
void snapshot_processes(pid_t pid, uint64_t time, GPtrArray *records);

/* The same of @pid alone, and of the processes of @target. */
void snapshot_process(pid_t pid, uint64_t time, GPtrArray *records);
void snapshot_target(const struct target *target, uint64_t time, GPtrArray *records);

/* The pid_t of the processes of @target. */
GArray *snapshot_pids(const struct target *target);

/* The pid_t of every living thread of @pid and of its descendants. */
GArray *snapshot_threads(pid_t pid);

/* The record of our own executable mapping that holds @address, or NULL. */
struct op_record *snapshot_own_mapping(uintptr_t address);
