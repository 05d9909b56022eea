/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinds the stack copies in samples, by the rules of the binaries that their processes map. */
#pragma once

#include "libop/unwind/unwind.h"
#include "opcontrol/collect/processes.h"

typedef struct user_stacks user_stacks;

/* Call before any thread starts: it forks. */
user_stacks *user_stacks_new(GError **error);
void user_stacks_free(user_stacks *self);

/* Adds the frames of @raw in user space to the @depth that @frames has, as op_unwind() does. */
enum op_cut_reason user_stacks_unwind(user_stacks *self, struct process *process,
				      const struct op_raw_sample *raw, uint64_t *frames,
				      uint32_t *depth, uint32_t max_depth);

/* Closes the binaries that nobody maps any more. Call it before images_write(). */
void user_stacks_release_idle(user_stacks *self, const images *all);
