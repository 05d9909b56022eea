// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/event.h"

#include "libop/model/rotation.h"

#include <glib.h>
#include <inttypes.h>

bool op_events_count_alike(const struct op_event *a, const struct op_event *b)
{
	return a->name == b->name && a->kernel == b->kernel && a->user == b->user &&
	       a->unit_mask == b->unit_mask && a->unit_mask_name == b->unit_mask_name &&
	       a->unit == b->unit;
}

char *op_event_spell(const struct op_event *event, enum op_spelling spelling)
{
	bool full = spelling == OP_SPELL_FULL, brief = spelling == OP_SPELL_BRIEF;
	bool usual_modes = event->user && event->kernel != (event->kind == OP_EVENT_WATCH);
	bool has_modes = !brief || !usual_modes;
	GString *text = g_string_new(op_event_label(event));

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

const struct op_event_alias op_event_aliases[] = {
	{ "CPU_CLK_UNHALTED", "cycles", 0, true },
	{ "CPU_CYCLES", "cycles", 0, true },
	{ "GLOBAL_POWER_EVENTS", "cycles", 0x01, true },
	{ "UNHALTED_REFERENCE_CYCLES", "bus-cycles", 0x01, true }, /* both are Intel's 3c/01 */
	{ "INST_RETIRED", "instructions", 0x01, true },
	{ "INST_RETIRED_ANY_P", "instructions", 0x01, true },
	{ "RETIRED_INSTRUCTIONS", "instructions", 0, true },
	{ "LLC_MISSES", "cache-misses", 0x41, true },
	{ "LLC_REFS", "cache-references", 0x4f, true },
	{ "BR_INST_RETIRED", "branches", 0, true },
	{ "BR_MISS_PRED_RETIRED", "branch-misses", 0, true },
	{ "TIMER", "cpu-clock", 0, true },

	/* A session keeps names, not codes, and may be read on a machine with another catalogue. */
	{ "cpu-cycles", "cycles", 0, false },
	{ "unhalted_core_cycles", "cycles", 0, false },
	{ "instruction_retired", "instructions", 0, false },
	{ "instructions_retired", "instructions", 0, false },
	{ "CPU_CLK_UNHALTED.THREAD", "cycles", 0, false },
	{ "ls_not_halted_cyc", "cycles", 0, false },
	{ "INST_RETIRED.ANY", "instructions", 0, false },
	{ "ex_ret_instr", "instructions", 0, false },
	{ "branch-instructions", "branches", 0, false },
	{ "br_retired", "branches", 0, false },
	{ "br_mis_pred_retired", "branch-misses", 0, false },
	{ "idle-cycles-frontend", "stalled-cycles-frontend", 0, false },
	{ "idle-cycles-backend", "stalled-cycles-backend", 0, false },
	{ "faults", "page-faults", 0, false },
	{ "cs", "context-switches", 0, false },
	{ "migrations", "cpu-migrations", 0, false },
	{ 0 },
};

const struct op_event_alias *op_event_alias_find(const char *name)
{
	for (const struct op_event_alias *alias = op_event_aliases; alias->name; alias++)
		if (!g_ascii_strcasecmp(name, alias->name))
			return alias;
	return NULL;
}

bool op_event_is_relentless(const struct op_event *event)
{
	static const char *const names[] = { "cycles", "instructions",	"branches",
					     "slots",  "TOPDOWN.SLOTS", NULL };
	const struct op_event_alias *alias = event->name ? op_event_alias_find(event->name) : NULL;
	bool is_plain = !event->unit_mask_name &&
			(!alias || !event->unit_mask || event->unit_mask == alias->unit_mask);

	return event->kind == OP_EVENT_HARDWARE && event->name && is_plain &&
	       g_strv_contains(names, alias ? alias->generic : event->name);
}

/* Loops often have lengths that 2, 3 or 5 divide. */
#define SMALLEST_PRIME 7
#define LARGEST_DIVISOR 65536
#define DRAWS_PER_WIDENING 64

static bool has_small_factor(uint64_t number)
{
	for (uint64_t divisor = 2; divisor <= LARGEST_DIVISOR && divisor * divisor <= number;
	     divisor++)
		if (number % divisor == 0)
			return true;
	return false;
}

uint64_t op_period_draw_within(uint64_t middle, uint32_t reach, uint32_t *random)
{
	for (uint32_t draws = 0;; draws++) {
		uint32_t wider = reach + draws / DRAWS_PER_WIDENING;
		uint64_t period =
			middle - MIN(wider, middle) + op_random_below(random, 2 * wider + 1);

		if (period >= SMALLEST_PRIME && period != middle && !has_small_factor(period))
			return period;
	}
}

uint64_t op_period_draw(uint64_t requested, uint32_t *random)
{
	if (requested <= SMALLEST_PRIME / 2)
		return 1;

	/* Small requests need a longer reach to have a choice. */
	uint64_t reach = MAX(requested / 32, CLAMP(requested / 6, 3, 8));

	return op_period_draw_within(requested, MIN(reach, INT16_MAX), random);
}
