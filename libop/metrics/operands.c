// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/metrics/operands.h"

static const char *generic_name(const char *name, uint64_t unit_mask)
{
	const struct op_event_alias *alias = op_event_alias_find(name);

	return alias && (!unit_mask || unit_mask == alias->unit_mask) ? alias->generic : name;
}

static bool has_name(const struct op_event *event, const char *name, bool by_alias)
{
	if (!by_alias)
		return !g_ascii_strcasecmp(event->name, name);
	return !event->unit_mask_name &&
	       !g_ascii_strcasecmp(generic_name(event->name, event->unit_mask),
				   generic_name(name, 0));
}

static bool has_qualifier(const struct op_event *event, const char *word)
{
	uint64_t mask;

	if (!g_ascii_strcasecmp(word, "u"))
		return !event->kernel;
	if (!g_ascii_strcasecmp(word, "k"))
		return !event->user;
	if (!g_ascii_strcasecmp(word, "uk"))
		return event->user && event->kernel;
	if (op_parse_u64(word, &mask))
		return event->unit_mask == mask;
	return event->unit_mask_name && !g_ascii_strcasecmp(word, event->unit_mask_name);
}

static bool matches(const struct op_event *event, char **words, bool by_alias)
{
	if (!event->name || !*words || !has_name(event, *words, by_alias))
		return false;
	while (*++words)
		if (!has_qualifier(event, *words))
			return false;
	return true;
}

static bool count_alike(const struct op_event *a, const struct op_event *b)
{
	return a->kernel == b->kernel && a->user == b->user &&
	       (a->name != b->name ||
		(a->unit_mask == b->unit_mask && a->unit_mask_name == b->unit_mask_name));
}

static int search(struct op_metric_events events, char **words, bool by_alias)
{
	int found = OP_OPERAND_UNKNOWN;

	for (unsigned int i = 0; i < events.length; i++) {
		if (!matches(&events.at[i], words, by_alias))
			continue;
		if (found < 0)
			found = (int)i;
		else if (!count_alike(&events.at[found], &events.at[i]))
			return OP_OPERAND_AMBIGUOUS;
	}
	return found;
}

int op_operand_find(struct op_metric_events events, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ":", -1);
	int found = search(events, words, false);

	return found == OP_OPERAND_UNKNOWN ? search(events, words, true) : found;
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
