// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/stack_audit.h"

#define MAX_STUB_DEPTH 2
#define KERNEL_MAX_CALLERS 126 /* by default */
#define NOTABLE_PERCENT 5

static enum op_image_kind kind_at(const struct op_hit *hit, uint32_t frame)
{
	return hit->stack[frame].function->binary->kind;
}

static bool is_in_kernel(const struct op_hit *hit, uint32_t frame)
{
	return kind_at(hit, frame) == OP_IMAGE_KERNEL || kind_at(hit, frame) == OP_IMAGE_MODULE;
}

/* The C library often lacks frame pointers, so even a whole stack may end soon after these. */
static bool reaches_entry_point(const struct op_hit *hit, uint32_t depth)
{
	static const char *const entries[] = { "main", "start_thread", "_start", NULL };

	while (depth--) {
		const char *name = hit->stack[depth].function->name;

		if (name && g_strv_contains(entries, name))
			return true;
	}
	return false;
}

static uint32_t count_recorded(const struct op_hit *hit, uint32_t from, uint32_t to)
{
	uint32_t count = 0;

	for (uint32_t i = from; i < to; i++)
		count += !hit->stack[i].function->inlined;
	return count;
}

/* A stack from frame pointers does not say whether it is whole. */
static uint32_t judge_by_looks(struct stack_audit *audit, const struct op_hit *hit)
{
	uint32_t kernel_depth = 0;

	audit->by_depth[count_recorded(hit, 0, hit->depth)]++;
	while (kernel_depth < hit->depth && is_in_kernel(hit, kernel_depth))
		kernel_depth++;

	uint32_t mapped = kernel_depth;

	while (mapped < hit->depth && kind_at(hit, mapped) != OP_IMAGE_UNKNOWN)
		mapped++;
	if (mapped > kernel_depth) {
		bool suspect = mapped < hit->depth ||
			       count_recorded(hit, kernel_depth, mapped) <= MAX_STUB_DEPTH;

		audit->user_stacks++;
		if (suspect && !reaches_entry_point(hit, mapped))
			audit->broken[count_recorded(hit, 0, mapped)]++;
	}
	return MIN(mapped + 1, hit->depth);
}

uint32_t stack_audit_add(struct stack_audit *audit, const struct op_hit *hit)
{
	audit->stacks++;
	if (kind_at(hit, hit->depth - 1) != OP_IMAGE_CUT)
		return judge_by_looks(audit, hit);
	audit->cut[hit->stack[hit->depth - 1].function->offset]++;
	return hit->depth;
}

static double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static void warn_if_broken(const struct stack_audit *audit, op_profile *profile)
{
	uint64_t broken = 0;

	/* A stack that fills the recorded depth was cut by that. */
	for (unsigned int i = 0; i <= MIN(profile->info.stack_depth, OP_MAX_STACK_DEPTH); i++)
		broken += audit->broken[i];
	if (2 * broken > audit->user_stacks)
		op_warn(profile->warnings,
			"%.0f%% of the user stacks are cut short, so callers are missing; build the program and its libraries with -fno-omit-frame-pointer",
			percent_of(broken, audit->user_stacks));
}

static void warn_if_full(const struct stack_audit *audit, op_profile *profile)
{
	unsigned int callers = MIN(profile->info.stack_depth, OP_MAX_STACK_DEPTH - 1);
	double percent = percent_of(audit->by_depth[callers + 1], audit->stacks);

	if (callers && percent > NOTABLE_PERCENT)
		op_warn(profile->warnings,
			"%.0f%% of the stacks fill the recorded depth of %u, so outer callers may be missing or read low; raise --callgraph%s",
			percent, callers,
			callers < KERNEL_MAX_CALLERS ? "" : " and kernel.perf_event_max_stack");
}

/* A profile knows only its first run's depth. */
static void warn_if_mixed(const struct stack_audit *audit, op_profile *profile)
{
	double percent = percent_of(audit->by_depth[1], audit->stacks);

	if (profile->nr_runs > 1 && percent > NOTABLE_PERCENT)
		op_warn(profile->warnings,
			"%.0f%% of the samples have no callers, so calls read low; record every run with --callgraph, and with frame pointers",
			percent);
}

/* Returns whether any stack was cut. */
static bool warn_of_cuts(const struct stack_audit *audit, op_profile *profile)
{
	static const char *const causes[OP_NR_CUT_REASONS + 1] = {
		[OP_CUT_DEPTH] = "fill the recorded depth, and are cut short; raise --callgraph",
		[OP_CUT_SHORT_COPY] =
			"are cut short, as they are larger than the part that is copied; raise --stack-bytes",
		[OP_CUT_NO_RULE] =
			"are cut short in code that switches stacks, as Go does, or has neither unwind rules nor frame pointers; build C with -fasynchronous-unwind-tables",
		[OP_CUT_UNREADABLE] =
			"are cut short in a binary that could not be read; keep it readable while recording",
		[OP_CUT_UNMAPPED] = "are cut short at a return address in no known mapping",
		[OP_NR_CUT_REASONS] = "are cut short, for a reason that a later opmux can tell",
	};
	bool any = false;

	for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
		double percent = percent_of(audit->cut[i], audit->stacks);

		if (audit->cut[i])
			op_warn(profile->warnings, "%s%.*f%% of the stacks %s",
				percent < 0.1 ? "under " : "", percent < 10, MAX(percent, 0.1),
				causes[i]);
		any |= audit->cut[i] > 0;
	}
	return any;
}

bool stack_audit_warn(const struct stack_audit *audit, op_profile *profile)
{
	if (!profile->info.stack_depth && audit->by_depth[1] == audit->stacks)
		return false;
	if (!warn_of_cuts(audit, profile)) {
		warn_if_broken(audit, profile);
		warn_if_full(audit, profile);
	}
	warn_if_mixed(audit, profile);
	return true;
}
