/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the caller is shown while a profile loads. */
#pragma once

#include "libop/model/mark.h"
#include "libop/model/place.h"
#include "libop/profile/phase.h"

struct op_hit {
	unsigned int column;
	struct op_weight weight;
	uint64_t time; /* in nanoseconds since 1970 */
	uint32_t cpu, pid, tid;
	const struct op_binary *application; /* its task's executable */
	const struct op_binary *owner; /* the same if --separate files it there, else its image */
	unsigned int separate;	       /* of enum op_separation: what decides the owner */
	const struct op_part *part; /* NULL unless the visitor wants parts and the run has some */
	uint32_t depth;
	const struct op_place *stack; /* stack[0] is where the sample fell */
};

/* The application that @image, of any frame of @hit, is filed under. */
const struct op_binary *op_hit_owner(const struct op_hit *hit, const struct op_binary *image);

struct op_visitor {
	void (*hit)(void *context, const struct op_hit *hit);
	/* Events, begins, ends and losses, timed since 1970. Only each thread's are in order. */
	void (*mark)(void *context, const struct op_mark *mark);
	void (*activity)(void *context, const struct op_activity *activity);
	void *context;
	bool wants_stacks; /* otherwise depth is 1 */
	bool wants_parts, wants_phases;
	unsigned int timeline_bins; /* at most so many, at a round step; 0 for no timeline */
	uint64_t timeline_step_ns;  /* overrides that number, unless 0 */
};
