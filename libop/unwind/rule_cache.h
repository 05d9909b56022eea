/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The unwind rules of all binaries, within a bound on memory. A sandbox reads only the pages that
 * stacks pass through, since a large program runs little of its code.
 */
#pragma once

#include "libop/unwind/rules.h"

#define OP_RULE_CACHE_SIZE ((size_t)32 << 20)

typedef struct op_rule_cache op_rule_cache;

/* An open binary. */
struct op_rule_source {
	int fd;		   /* -1 once it has failed; the rules that were read still serve */
	uint64_t identity; /* binaries that share it share their rules */
	uint64_t spent_ns;
};

/* Call before any thread starts: it forks. */
op_rule_cache *op_rule_cache_new(size_t max_bytes, GError **error);
void op_rule_cache_free(op_rule_cache *self);

/* The rule for a file offset, valid until the next call; or NULL if it cannot be read. */
const struct op_unwind_rule *op_rule_cache_find(op_rule_cache *self, struct op_rule_source *source,
						uint64_t offset);

/* Closes the file, here and in the sandbox. Its rules stay. */
void op_rule_cache_close(op_rule_cache *self, struct op_rule_source *source);

size_t op_rule_cache_size(const op_rule_cache *self);
