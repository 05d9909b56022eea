// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/event.h"

#include <inttypes.h>

bool op_events_count_alike(const struct op_event *a, const struct op_event *b)
{
	return a->name == b->name && a->kernel == b->kernel && a->user == b->user &&
	       a->unit_mask == b->unit_mask && a->unit_mask_name == b->unit_mask_name;
}

char *op_event_spell(const struct op_event *event, enum op_spelling spelling)
{
	bool full = spelling == OP_SPELL_FULL, brief = spelling == OP_SPELL_BRIEF;
	bool usual_modes = event->user && event->kernel != (event->kind == OP_EVENT_WATCH);
	bool has_modes = !brief || !usual_modes;
	GString *text = g_string_new(event->name);

	if (!brief)
		g_string_append_c(text, ':');
	if (full || (!brief && !event->automatic_count))
		g_string_append_printf(text, "%" PRIu64, event->count);
	if (event->unit_mask_name && !full)
		g_string_append_printf(text, ":%s", event->unit_mask_name);
	else if (event->unit_mask || has_modes)
		g_string_append_printf(text, ":%#" PRIx64, event->unit_mask);
	if (spelling == OP_SPELL_SPEC && event->kernel && !event->kernel_requested)
		g_string_append_printf(text, "::%d", event->user);
	else if (has_modes)
		g_string_append_printf(text, ":%d:%d", event->kernel, event->user);
	return g_string_free(text, false);
}
