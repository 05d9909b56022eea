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

uint32_t stack_audit_add(struct stack_audit *audit, const struct op_hit *hit)
{
	uint32_t kernel_depth = 0;

	audit->stacks++;
	audit->by_depth[hit->depth]++;
	while (kernel_depth < hit->depth && is_in_kernel(hit, kernel_depth))
		kernel_depth++;

	uint32_t mapped = kernel_depth;

	while (mapped < hit->depth && kind_at(hit, mapped) != OP_IMAGE_UNKNOWN)
		mapped++;
	if (mapped > kernel_depth) {
		bool suspect = mapped < hit->depth || mapped - kernel_depth <= MAX_STUB_DEPTH;

		audit->user_stacks++;
		audit->broken[mapped] += suspect && !reaches_entry_point(hit, mapped);
	}
	return MIN(mapped + 1, hit->depth);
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

bool stack_audit_warn(const struct stack_audit *audit, op_profile *profile)
{
	if (!profile->info.stack_depth && audit->by_depth[1] == audit->stacks)
		return false;
	warn_if_broken(audit, profile);
	warn_if_full(audit, profile);
	warn_if_mixed(audit, profile);
	return true;
}
