// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/util.h"
#include "libop/unwind/rule_cache.h"
#include "libop/unwind/unwind.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <sys/mman.h>

#define SP 0x7000
#define AT(word) (SP + 8 * (word))

/* Each function is 0x100 bytes long, and has one rule. */
enum {
	LEAF = 0x110,
	PLAIN = 0x210,
	POPPED = 0x310,
	JIT = 0x410,
	START = 0x510,
	ARM = 0x610,
	BINDER = 0x710
};

static const struct op_unwind_rule rules[] = {
	[LEAF >> 8] = { 0,
			OP_RULE_CALL,
			0,
			{ 0, OP_BASE_SP },
			{ 0, OP_BASE_KEPT },
			{ 0, OP_BASE_KEPT },
			{ 0, OP_BASE_LOST } },
	[PLAIN >> 8] = { 0,
			 OP_RULE_CALL,
			 0,
			 { 16, OP_BASE_SP },
			 { -8, OP_BASE_CFA },
			 { 0, OP_BASE_KEPT },
			 { 0, OP_BASE_LOST } },
	[POPPED >> 8] = { 0,
			  OP_RULE_CALL,
			  0,
			  { 8, OP_BASE_SP },
			  { -8, OP_BASE_CFA },
			  { -16, OP_BASE_CFA },
			  { 0, OP_BASE_LOST } },
	[JIT >> 8] = { .kind = OP_RULE_NONE },
	[START >> 8] = { .kind = OP_RULE_OUTERMOST },
	[ARM >> 8] = { 0,
		       OP_RULE_CALL,
		       0,
		       { 32, OP_BASE_SP },
		       { -24, OP_BASE_CFA },
		       { -32, OP_BASE_CFA },
		       { 0, OP_BASE_LOST } },
	[BINDER >> 8] = { 0,
			  OP_RULE_CALL,
			  0,
			  { 16, OP_BASE_SP },
			  { 8, OP_BASE_CFA },
			  { 0, OP_BASE_KEPT },
			  { 0, OP_BASE_LOST } },
};

static const struct example {
	bool is_arm64;
	struct op_user_registers registers;
	uint64_t stack[10];
	const char *frames;
	enum op_cut_reason end;
} examples[] = {
	/* A leaf returns through the link register, which only the innermost frame has. */
	{ true, { LEAF, SP, 0, PLAIN }, { 0, START }, "110 20f 50f ", OP_STACK_WHOLE },
	{ true, { PLAIN, SP, 0, START }, { 0, LEAF }, "210 10f ", OP_CUT_NO_RULE },
	/* The caller's frame begins above the return address, wherever the rules put its start. */
	{ true,
	  { BINDER, SP, 0, 0 },
	  { 0, 0, 0, PLAIN, 0, START },
	  "710 20f 50f ",
	  OP_STACK_WHOLE },
	/* An epilogue has restored the frame pointer that the caller needs. */
	{ false, { POPPED, SP, AT(2), 0 }, { JIT, 0, 0, START }, "310 40f 50f ", OP_STACK_WHOLE },
	/* A record on arm64 does not tell where its frame ends; the caller's own record does. */
	{ true,
	  { JIT, SP, SP, 0 },
	  { AT(4), ARM, 0, PLAIN, 0, START },
	  "410 60f 50f ",
	  OP_STACK_WHOLE },
	{ true, { JIT, SP, SP, 0 }, { AT(4), PLAIN, 0, START }, "410 20f ", OP_CUT_NO_RULE },
	/* Code without rules has been called from the link register, with a record or without. */
	{ true, { JIT, SP, AT(2), ARM }, { 0, 0, 0, START }, "410 60f 50f ", OP_STACK_WHOLE },
	{ true, { JIT, SP, SP, ARM }, { AT(2), ARM, 0, START }, "410 60f 50f ", OP_STACK_WHOLE },
	{ true, { JIT, SP, SP, JIT }, { AT(2), ARM, 0, START }, "410 60f 50f ", OP_STACK_WHOLE },
	/* A frame pointer of 0 ends a chain, but does not make one. */
	{ false, { JIT, SP, SP, 0 }, { 0, JIT }, "410 40f ", OP_STACK_WHOLE },
	{ false, { JIT, SP, 0, 0 }, { START, START }, "410 ", OP_CUT_NO_RULE },
	/* Nor does one that leads in a circle, or to no code. */
	{ false, { JIT, SP, SP, 0 }, { SP, JIT }, "410 40f ", OP_CUT_NO_RULE },
	{ false, { JIT, SP, SP, 0 }, { 0, 0x9999 }, "410 ", OP_CUT_NO_RULE },
	{ false, { PLAIN, SP, 0, 0 }, { 0, 0x9999 }, "210 ", OP_CUT_UNMAPPED },
	{ false, { JIT, SP, AT(9), 0 }, { 0 }, "410 ", OP_CUT_SHORT_COPY },
	/* A return address of 0 ends a thread only together with such a frame pointer. */
	{ false, { PLAIN, SP, 0, 0 }, { 0 }, "210 ", OP_STACK_WHOLE },
	{ false, { PLAIN, SP, AT(99), 0 }, { 0 }, "210 ", OP_CUT_NO_RULE },
	/* Three frames fit, so only a fourth cuts the stack. */
	{ false,
	  { PLAIN, SP, 0, 0 },
	  { 0, PLAIN, 0, PLAIN, 0, START },
	  "210 20f 20f ",
	  OP_CUT_DEPTH },
};

static const struct op_unwind_rule *find_rule(void *context, uint64_t address,
					      enum op_cut_reason *why)
{
	*why = OP_CUT_UNMAPPED;
	return address >> 8 < G_N_ELEMENTS(rules) ? &rules[address >> 8] : NULL;
}

START_TEST(stacks_end_for_their_reasons)
{
	const struct example *example = &examples[_i];
	struct op_user_stack stack = { example->registers, sizeof(example->stack),
				       (const uint8_t *)example->stack };
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t frames[3];
	struct op_unwinding unwinding = { .find_rule = find_rule,
					  .is_arm64 = example->is_arm64,
					  .stack = &stack,
					  .frames = frames,
					  .max_depth = G_N_ELEMENTS(frames) };

	ck_assert_int_eq(op_unwind(&unwinding), example->end);
	for (uint32_t i = 0; i < unwinding.depth; i++)
		g_string_append_printf(text, "%x ", (unsigned int)frames[i]);
	ck_assert_str_eq(text->str, example->frames);
}
END_TEST

START_TEST(unsound_rules_are_refused)
{
	static const struct op_unwind_rule seconds[] = {
		{ .start = 0 },
		{ .start = OP_RULE_PAGE_SIZE },
		{ .start = 1, .kind = OP_NR_RULE_KINDS },
		{ .start = 1, .cfa.base = OP_BASE_CFA },
		{ .start = 1, .ra.base = OP_NR_BASES },
		{ .start = 1, .fp.base = OP_NR_BASES },
		{ .start = 1, .spare.base = OP_NR_BASES },
	};
	struct op_unwind_rule page[] = { { .start = 0 }, { .start = 1 } };

	ck_assert(op_rules_are_sound(page, 2));
	ck_assert(!op_rules_are_sound(page, 0) && !op_rules_are_sound(page + 1, 1));
	for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
		page[1] = seconds[i];
		ck_assert(!op_rules_are_sound(page, 2));
	}
}
END_TEST

START_TEST(the_cache_keeps_the_latest_pages_within_its_bound)
{
	const uint64_t bound = 4096, last = (uint64_t)200 * OP_RULE_PAGE_SIZE;
	op_rule_cache *cache = op_rule_cache_new(bound, NULL);
	struct op_rule_source ours = { .fd = open("/proc/self/exe", O_RDONLY), .identity = 1 };
	struct op_rule_source empty = { .fd = memfd_create("empty", 0), .identity = 2 };

	ck_assert_ptr_null(op_rule_cache_find(cache, &empty, 0));
	ck_assert_int_eq(empty.fd, -1);
	for (uint64_t offset = 0; offset <= last; offset += OP_RULE_PAGE_SIZE)
		ck_assert_ptr_nonnull(op_rule_cache_find(cache, &ours, offset));
	ck_assert_uint_le(op_rule_cache_size(cache), bound);
	op_rule_cache_close(cache, &ours);
	ck_assert_ptr_nonnull(op_rule_cache_find(cache, &ours, last));
	ck_assert_ptr_null(op_rule_cache_find(cache, &ours, 0));
	op_rule_cache_free(cache);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, stacks_end_for_their_reasons, 0, G_N_ELEMENTS(examples));
	tcase_add_test(tests, unsound_rules_are_refused);
	tcase_add_test(tests, the_cache_keeps_the_latest_pages_within_its_bound);
}
