/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "libop/events/spec.h"

#include "libop/events/catalogue_source.h"
#include "libop/model/event_match.h"

#include <inttypes.h>
#include <string.h>

/* The kernel silently lengthens a shorter timer, and samples would then be worth too little. */
#define MIN_CLOCK_NS 10000
/* Below this, a CPU does little but take interrupts. */
#define MIN_HARDWARE_COUNT 500
#define RELAX_FACTOR 10

#define SYNTAX "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]"

enum field {
	NAME,
	COUNT,
	UNIT_MASK,
	KERNEL,
	USER,
	FIELDS
};

uint64_t op_event_min_count(const struct op_event *event)
{
	if (event->kind == OP_EVENT_HARDWARE)
		return MIN_HARDWARE_COUNT;
	return event->clock ? MIN_CLOCK_NS : 1;
}

static bool find_event(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		       struct op_event *event, GError **error)
{
	if (g_ascii_strcasecmp(name, "default"))
		return op_catalogue_find(catalogue, name, unit_mask, event, error);
	if (op_catalogue_has_pmu(catalogue))
		return op_catalogue_find(catalogue, "cycles", unit_mask, event, error);
	if (!op_catalogue_find(catalogue, "cpu-clock", unit_mask, event, error))
		return false;
	event->description = g_intern_static_string(
		"Nanoseconds of CPU time, in place of cycles: this machine has no PMU");
	return true;
}

/* Scripts look for the name that they gave. */
static void keep_spelling(struct op_event *event, const char *given)
{
	if (!g_ascii_strcasecmp(given, event->name) && !g_str_equal(given, event->name))
		event->spelling = g_intern_string(given);
}

static bool set_count(struct op_event *event, const char *text, GError **error)
{
	uint64_t least = op_event_min_count(event);

	if (!text)
		return true;
	if (!op_parse_u64(text, &event->count) || event->count < least || event->count > INT64_MAX)
		return op_fail(error, OP_ERROR_INPUT,
			       "bad count '%s' for %s; give a whole number from %" PRIu64
			       " to 2^63 - 1, or leave it out",
			       text, event->name, least);
	event->automatic_count = false;
	return true;
}

static bool parse_mode(const struct op_event *event, const char *field, const char *text,
		       bool *mode, GError **error)
{
	uint64_t value;

	if (!text)
		return true;
	if (!op_parse_u64(text, &value) || value > 1)
		return op_fail(error, OP_ERROR_INPUT, "bad %s field '%s' for %s; give 0 or 1",
			       field, text, event->name);
	*mode = value;
	return true;
}

static bool set_modes(struct op_event *event, const char *kernel, const char *user, GError **error)
{
	if (!parse_mode(event, "kernel", kernel, &event->kernel, error) ||
	    !parse_mode(event, "user", user, &event->user, error))
		return false;
	if (!event->kernel && !event->user)
		return op_fail(error, OP_ERROR_INPUT,
			       "%s would count neither kernel nor user mode; set one field to 1",
			       event->name);
	if (event->kind == OP_EVENT_DEVICE && !(event->kernel && event->user))
		return op_fail(error, OP_ERROR_INPUT,
			       "%s cannot tell kernel from user mode; leave both fields out",
			       event->name);
	if (event->kernel_requested && !event->kernel)
		return op_fail(error, OP_ERROR_INPUT,
			       "%s happens in kernel mode only; set its kernel field to 1",
			       event->name);
	/* Dropping kernel mode for want of permission must never leave nothing to count. */
	if (event->kernel && (kernel || !event->user))
		event->kernel_requested = true;
	return true;
}

/* perf writes a tracepoint as "sched:sched_switch", where we expect an event and its count. */
static bool is_perf_tracepoint(struct op_catalogue *catalogue, char **parts)
{
	uint64_t count;
	bool kernel, user;

	if (!parts[1] || !g_ascii_isalnum(parts[1][0]) || op_parse_u64(parts[1], &count) ||
	    op_parse_modes(parts[1], &kernel, &user))
		return false;
	/* "timer" is both an event and a system of tracepoints, which may be unreadable. */
	if (!op_catalogue_knows(catalogue, parts[0]) ||
	    (g_str_equal(parts[0], "timer") && g_ascii_isalpha(parts[1][0])))
		return true;

	g_autofree char *name = g_strdup_printf("trace.%s.%s", parts[0], parts[1]);
	struct op_event event = { 0 };

	return op_tracepoint_events.find(catalogue, name, NULL, &event, NULL);
}

/* perf's u, k or uk may end a spec, in place of KERNEL and USER. */
static bool take_fields(const char *spec, char **words, const char **fields, GError **error)
{
	bool kernel, user;

	for (int field = COUNT; *words; field++, words++) {
		if (field <= KERNEL && !words[1] && op_parse_modes(*words, &kernel, &user)) {
			fields[KERNEL] = kernel ? "1" : "0";
			fields[USER] = user ? "1" : "0";
		} else if (field == FIELDS) {
			return op_fail(error, OP_ERROR_INPUT,
				       "event '%s' has too many fields; write " SYNTAX, spec);
		} else {
			fields[field] = **words ? *words : NULL;
		}
	}
	return true;
}

static bool parse_spec(struct op_catalogue *catalogue, const char *spec, struct op_event *event,
		       GError **error)
{
	g_auto(GStrv) parts = g_strsplit(spec, ":", -1);
	g_autofree char *tracepoint = NULL;
	const char *fields[FIELDS] = { parts[0] };
	char **rest = parts + 1;

	if (!parts[0] || !*parts[0])
		return op_fail(error, OP_ERROR_INPUT, "an event has no name; write " SYNTAX);
	if (is_perf_tracepoint(catalogue, parts)) {
		tracepoint = g_strdup_printf("trace.%s.%s", parts[0], *rest++);
		fields[NAME] = tracepoint;
	}
	if (!take_fields(spec, rest, fields, error) ||
	    !find_event(catalogue, fields[NAME], fields[UNIT_MASK], event, error))
		return false;
	keep_spelling(event, fields[NAME]);
	return set_count(event, fields[COUNT], error) &&
	       set_modes(event, fields[KERNEL], fields[USER], error);
}

bool op_event_list_add(struct op_event_list *list, struct op_catalogue *catalogue,
		       const char *specs, GError **error)
{
	g_autofree char *printable = op_printable(specs);
	struct op_event_list longer = *list;
	char *rest = printable;

	/* After this check, names and messages may quote any part of a spec. */
	if (strcmp(printable, specs) != 0)
		return op_fail(error, OP_ERROR_INPUT,
			       "event '%s' has an unprintable character; remove it", printable);

	while (rest) {
		const char *spec = g_strchomp(g_strchug(strsep(&rest, ",")));
		struct op_event event;

		if (!parse_spec(catalogue, spec, &event, error))
			return false;
		if (longer.length == OP_MAX_EVENTS)
			return op_fail(error, OP_ERROR_INPUT,
				       "too many events: '%s' is the 33rd; give at most %d", spec,
				       OP_MAX_EVENTS);
		longer.at[longer.length++] = event;
	}
	*list = longer;
	return true;
}

char *op_event_specs_add_counts(struct op_catalogue *catalogue, const char *specs, GError **error)
{
	g_auto(GStrv) list = g_strsplit(specs, ",", -1);

	for (char **spec = list; *spec; spec++) {
		g_auto(GStrv) parts = g_strsplit(g_strstrip(*spec), ":", -1);
		unsigned int length = g_strv_length(parts);
		unsigned int in_name = length && is_perf_tracepoint(catalogue, parts) ? 2 : 1;

		if (length <= in_name)
			continue;
		if (length - in_name > FIELDS - UNIT_MASK) {
			g_set_error(
				error, OP_ERROR, OP_ERROR_INPUT,
				"event '%s' has too many fields; write NAME[:UNITMASK[:KERNEL[:USER]]], with no count",
				*spec);
			return NULL;
		}

		g_autofree char *mask = parts[in_name];

		parts[in_name] = g_strconcat(":", mask, NULL);
		g_free(*spec);
		*spec = g_strjoinv(":", parts);
	}
	return g_strjoinv(",", list);
}

void op_event_list_relax(struct op_event_list *list)
{
	for (unsigned int i = 0; i < list->length; i++)
		if (list->at[i].automatic_count)
			list->at[i].count *= RELAX_FACTOR;
}
