/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the caller is shown while a profile loads. */
#pragma once

#include "libop/model/mark.h"
#include "libop/model/place.h"
#include "libop/profile/phase.h"
#include "libop/symbols/binary_files.h"

/* Of a stack with its inlined functions. Those of the outer frames are left out if they do not fit.
 */
#define OP_MAX_FRAMES (8 * OP_MAX_STACK_DEPTH)

struct op_phase_sums;

struct op_hit {
	unsigned int column;
	struct op_weight weight;
	uint64_t time; /* in nanoseconds since 1970 */
	uint32_t cpu, pid, tid;
	/* These three are interned. Without a recorded name, the executable's stands in. */
	const char *process, *comm;	     /* what its process and its thread were called then */
	const char *cgroup;		     /* or NULL */
	const struct op_binary *application; /* its task's executable */
	const struct op_binary *owner; /* the same if --separate files it there, else its image */
	unsigned int separate;	       /* of enum op_separation: what decides the owner */
	const struct op_part *part; /* NULL unless the visitor wants parts and the run has some */
	const struct op_function *function; /* whose own sample it is */
	uint64_t bin_start;		    /* of its step of the timeline, if there is one */
	unsigned int nr_phases;		    /* that it fell in, if those are wanted */
	struct op_phase_sums *const *phases;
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
	/* Without it there are only the recorded names: no inlined functions, and no lines. */
	op_binary_finder *finder;
	bool wants_stacks;    /* otherwise a hit has only the frames at its own address */
	bool wants_lines;     /* in the places of stacks */
	bool skips_dwarf;     /* so stacks have neither those nor inlined functions */
	bool credits_inlined; /* a sample is its innermost function's, even if that is inlined */
	bool wants_parts, wants_phases;
	unsigned int timeline_bins; /* at most so many, at a round step; 0 for no timeline */
	uint64_t timeline_step_ns;  /* overrides that number, unless 0 */
};
