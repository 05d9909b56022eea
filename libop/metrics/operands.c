// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/metrics/operands.h"

#include "libop/model/event_match.h"

static bool count_alike(const struct op_event *a, const struct op_event *b)
{
	return a->kernel == b->kernel && a->user == b->user &&
	       (a->name != b->name ||
		(a->unit_mask == b->unit_mask && a->unit_mask_name == b->unit_mask_name));
}

int op_operand_find(struct op_metric_events events, const char *text)
{
	enum op_match best = OP_MATCH_NONE;
	int found = OP_OPERAND_UNKNOWN;

	for (unsigned int i = 0; i < events.length; i++) {
		enum op_match match = op_event_match(&events.at[i], text);

		if (match > best) {
			best = match;
			found = (int)i;
		} else if (match == best && found >= 0 &&
			   !count_alike(&events.at[found], &events.at[i])) {
			found = OP_OPERAND_AMBIGUOUS;
		}
	}
	return found;
}

int op_operand_find_strictly(struct op_metric_events events, const char *text)
{
	if (g_str_has_suffix(text, ":u") || g_str_has_suffix(text, ":k"))
		return op_operand_find(events, text);

	g_autofree char *both = g_strconcat(text, ":uk", NULL);
	g_autofree char *user = g_strconcat(text, ":u", NULL);
	int found = op_operand_find(events, both);

	return found == OP_OPERAND_UNKNOWN && events.lacks_kernel ? op_operand_find(events, user)
								  : found;
}
