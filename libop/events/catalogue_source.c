/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "libop/events/catalogue_source.h"

#include <string.h>

bool op_check_fixed_mask(const struct op_event *event, const char *unit_mask, GError **error)
{
	uint64_t value;

	if (!unit_mask ||
	    (op_parse_u64(unit_mask, &value) && (!value || value == event->unit_mask)))
		return true;
	return op_fail(error, OP_ERROR_INPUT, "%s has no unit mask '%s'; leave that field empty",
		       event->name, unit_mask);
}

uint64_t op_hardware_count(const char *name)
{
	static const struct {
		const char *word;
		uint64_t count;
	} classes[] = {
		/* Cycles come first: "cycles_l1d_miss" can be as frequent as any cycle. */
		{ "cyc", OP_COUNT_CYCLES },	 { "clk", OP_COUNT_CYCLES },
		{ "stall", OP_COUNT_CYCLES },	 { "slot", OP_COUNT_CYCLES },
		{ "mis", OP_COUNT_MISSES },	 { "refill", OP_COUNT_MISSES },
		{ "branch", OP_COUNT_HARDWARE }, { "br_", OP_COUNT_HARDWARE },
		{ "inst", OP_COUNT_CYCLES },	 { "ops", OP_COUNT_CYCLES },
		{ "op_", OP_COUNT_CYCLES },	 { "no_retire", OP_COUNT_CYCLES },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
		if (strcasestr(name, classes[i].word))
			return classes[i].count;
	return OP_COUNT_HARDWARE;
}

const char *op_match_name(const GPtrArray *names, const char *name)
{
	const char *match = NULL;

	for (unsigned int i = 0; i < names->len; i++) {
		const char *candidate = names->pdata[i];

		if (!strcmp(candidate, name) || (!match && !g_ascii_strcasecmp(candidate, name)))
			match = candidate;
	}
	return g_intern_string(match);
}

const char *op_skip_prefix(const char *name, const char *prefix)
{
	size_t length = strlen(prefix);

	return g_ascii_strncasecmp(name, prefix, length) ? NULL : name + length;
}

const char *op_intern_printf(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return g_intern_string(text);
}
