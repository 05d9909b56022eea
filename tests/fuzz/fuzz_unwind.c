// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is registers, a page of rules, a stack and a chain, with "\n=\n" between them. */
#include "libop/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define CODE_END 0x10000
#define MAX_DEPTH 32

enum {
	REGISTERS,
	RULES,
	STACK,
	CHAIN,
	NR_PARTS
};

struct part {
	void *data; /* of just that size, so that a sanitizer sees any read beyond it */
	size_t size;
};

static const struct op_unwind_rule *find_rule(void *context, uint64_t address,
					      enum op_cut_reason *why)
{
	const struct part *rules = context;
	const struct op_unwind_rule *rule = op_rules_find(rules->data, rules->size / sizeof(*rule),
							  address % OP_RULE_PAGE_SIZE);

	g_assert(rule->start <= address % OP_RULE_PAGE_SIZE);
	*why = OP_CUT_UNMAPPED;
	return address < CODE_END ? rule : NULL;
}

static void unwind(struct part *parts, bool is_arm64)
{
	struct op_user_stack stack = { .size = parts[STACK].size, .bytes = parts[STACK].data };
	uint64_t frames[MAX_DEPTH];
	struct op_unwinding unwinding = {
		.find_rule = find_rule,
		.context = &parts[RULES],
		.is_arm64 = is_arm64,
		.stack = &stack,
		.chain = parts[CHAIN].data,
		.chain_length = parts[CHAIN].size / sizeof(uint64_t),
		.frames = frames,
		.max_depth = MAX_DEPTH,
	};

	if (parts[REGISTERS].size >= sizeof(stack.registers))
		memcpy(&stack.registers, parts[REGISTERS].data, sizeof(stack.registers));

	enum op_cut_reason end = op_unwind(&unwinding);

	g_assert(end <= OP_STACK_WHOLE && unwinding.depth && unwinding.depth <= MAX_DEPTH);
	g_assert(frames[0] == stack.registers.ip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct part parts[NR_PARTS];

	for (int i = 0; i < NR_PARTS; i++) {
		g_autoptr(GString) text = fuzz_take(&data, &size, "\n=\n");

		parts[i] = (struct part){ g_memdup2(text->str, text->len), text->len };
	}
	if (op_rules_are_sound(parts[RULES].data,
			       parts[RULES].size / sizeof(struct op_unwind_rule))) {
		unwind(parts, false);
		unwind(parts, true);
	}
	for (int i = 0; i < NR_PARTS; i++)
		g_free(parts[i].data);
	return 0;
}
