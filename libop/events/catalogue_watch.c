/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes to memory, caught by a debug register: watch.SYMBOL[+OFFSET] and watch.0xADDRESS. */
#include "libop/events/catalogue_source.h"

#include <inttypes.h>
#include <string.h>

#define MAX_WATCH_LENGTH 8

static bool parse_address(const char *text, struct op_event *event)
{
	if (!op_skip_prefix(text, "0x") || !op_parse_u64(text, &event->watch.address))
		return false;
	event->watch.length = MAX_WATCH_LENGTH;
	while (event->watch.address % event->watch.length)
		event->watch.length /= 2;
	event->name = op_intern_printf("watch.0x%" PRIx64, event->watch.address);
	return true;
}

static bool parse_symbol(const char *text, struct op_event *event)
{
	int length = (int)strcspn(text, "+");

	if (!length || (text[length] && !op_parse_u64(text + length + 1, &event->watch.address)))
		return false;
	event->watch.symbol = op_intern_printf("%.*s", length, text);
	if (event->watch.address)
		event->name = op_intern_printf("watch.%s+%" PRIu64, event->watch.symbol,
					       event->watch.address);
	else
		event->name = op_intern_printf("watch.%s", event->watch.symbol);
	return true;
}

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	const char *target = op_skip_prefix(name, "watch.");

	if (!target)
		return false;
	if (!(g_ascii_isdigit(*target) ? parse_address(target, event)
				       : parse_symbol(target, event)))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad watchpoint '%s'; write watch.SYMBOL, watch.SYMBOL+OFFSET or "
			       "watch.0xADDRESS",
			       name);

	event->description =
		op_intern_printf("Writes to %s", op_skip_prefix(event->name, "watch."));
	event->kind = OP_EVENT_WATCH;
	event->pmu = "breakpoint";
	event->type = PERF_TYPE_BREAKPOINT;
	event->count = 1;
	event->kernel = false;
	return op_check_fixed_mask(event, unit_mask, error);
}

const struct op_event_source op_watch_events = { .find = find };
