// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/unwind/rules.h"

static bool is_sound(const struct op_unwind_rule *rule)
{
	return rule->start < OP_RULE_PAGE_SIZE && rule->kind < OP_NR_RULE_KINDS &&
	       rule->cfa.base < OP_BASE_CFA && rule->ra.base < OP_NR_BASES &&
	       rule->fp.base < OP_NR_BASES && rule->spare.base < OP_NR_BASES;
}

bool op_rules_are_sound(const struct op_unwind_rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!is_sound(&rules[i]) || (i && rules[i].start <= rules[i - 1].start))
			return false;
	return count && !rules[0].start;
}

const struct op_unwind_rule *op_rules_find(const struct op_unwind_rule *rules, size_t count,
					   unsigned int within_page)
{
	while (count > 1) {
		size_t half = count / 2;

		rules += rules[half].start <= within_page ? half : 0;
		count -= half;
	}
	return rules;
}
