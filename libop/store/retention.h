/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * --keep. A rolling recording is cut into segments, each a run that stands alone, and the oldest
 * runs of its session are deleted whole. So no file is ever rewritten, and whenever the recorder
 * dies, what remains is a session like any other.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct op_retention op_retention;

/* Borrows @session_fd, and takes over the runs that are there. A @max_size of 0 is no limit. */
op_retention *op_retention_new(int session_fd, uint64_t keep_ns, uint64_t max_size);
void op_retention_free(op_retention *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_retention, op_retention_free)

/* When the session began, in nanoseconds since 1970; 0 if it has no run that tells. */
uint64_t op_retention_origin(const op_retention *self);

/* The bytes that the session can come to hold. */
uint64_t op_retention_capacity(const op_retention *self);

bool op_retention_segment_is_full(const op_retention *self, uint64_t ns, uint64_t bytes);

/* Once a segment has its file: those before it may be dropped. */
void op_retention_begin_segment(op_retention *self);

/* Before writing @bytes: drops what is too old, and what is in their way. */
void op_retention_make_room(op_retention *self, uint64_t bytes);

/* Returns false if there is none left to drop. */
bool op_retention_drop_oldest(op_retention *self);

/* Whether the disk is nearly full, or a run cannot be deleted, and dropping no longer helps. */
bool op_retention_check(const op_retention *self, GError **error);
