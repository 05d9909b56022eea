// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/watch_target.h"

#include "libop/symbols/helper.h"
#include "opcontrol/host/process_status.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#define MAX_WATCH_LENGTH 8

static const struct op_event *first_named(const struct op_event_list *events)
{
	for (unsigned int i = 0; i < events->length; i++)
		if (events->at[i].watch.symbol)
			return &events->at[i];
	return NULL;
}

bool watch_refuse_names(const struct op_event_list *events, const char *reason, GError **error)
{
	const struct op_event *event = first_named(events);

	if (!event)
		return true;
	return op_fail(
		error, OP_ERROR_INPUT,
		"%s names a variable, but %s; measure one process, or give an address as in watch.0x404040",
		event->name, reason);
}

/* Matches by path: on overlay and btrfs mounts, maps and stat disagree about the device. */
static bool find_load_address(pid_t pid, const char *path, uint64_t *address, GError **error)
{
	g_auto(process_maps) maps = process_maps_open(pid, pid);

	while (process_maps_next(&maps)) {
		if (g_str_equal(maps.mapping.path, path)) {
			*address = maps.mapping.start;
			return true;
		}
	}
	return op_fail(error, OP_ERROR_SYSTEM,
		       "cannot tell where %s is loaded in process %d; watch an address instead",
		       path, pid);
}

static bool place(struct op_event *event, uint64_t start, uint64_t size, GPtrArray *notes,
		  GError **error)
{
	uint64_t offset = event->watch.address;
	unsigned int length = MAX_WATCH_LENGTH;

	if (offset >= size)
		return op_fail(error, OP_ERROR_INPUT,
			       "%s is beyond the %" PRIu64 " bytes of %s; give a smaller offset",
			       event->name, size, event->watch.symbol);
	while (length > size - offset || (start + offset) % length)
		length /= 2;
	if (length < size && !strchr(event->name, '+'))
		g_ptr_array_add(notes, g_strdup_printf("%s watches only the first %u of %" PRIu64
						       " bytes; add +OFFSET to watch others",
						       event->name, length, size));
	event->watch.symbol = NULL;
	event->watch.address = start + offset;
	event->watch.length = length;
	return true;
}

bool watch_resolve_names(struct op_plan *plan, pid_t pid, GError **error)
{
	g_autofree char *link = NULL;
	g_autofree char *path = NULL;
	op_autoclose int fd = -1;
	uint64_t base;

	if (!first_named(&plan->events))
		return true;
	link = g_strdup_printf("/proc/%d/exe", pid);
	path = g_file_read_link(link, NULL);
	fd = open(link, O_RDONLY | O_CLOEXEC);
	if (!path || fd < 0)
		return op_fail_errno(error, "cannot look for variables in %s", link);
	if (!find_load_address(pid, path, &base, error))
		return false;

	for (unsigned int i = 0; i < plan->events.length; i++) {
		struct op_event *event = &plan->events.at[i];
		struct op_variable variable;

		if (!event->watch.symbol)
			continue;
		if (!op_variable_find(fd, path, event->watch.symbol, &variable, error) ||
		    !place(event, base + variable.offset, variable.size, plan->notes, error))
			return false;
	}
	return true;
}

void watch_guard_init(struct watch_guard *self, const struct op_event_list *events,
		      bool starts_at_exec)
{
	*self = (struct watch_guard){ .awaits_first = starts_at_exec };
	op_for_each_bit(event, op_events_of_kind(events, OP_EVENT_WATCH))
		if (events->at[event].watch.symbol)
			self->events |= OP_BIT(event);
}

struct op_record *watch_guard_check(struct watch_guard *self, const struct op_record *record)
{
	uint32_t events = self->events;

	if (!events || record->type != OP_RECORD_TASK || record->task.change != OP_TASK_EXEC)
		return NULL;
	if (self->awaits_first) {
		self->awaits_first = false;
		return NULL;
	}
	self->events = 0;
	return op_record_note(
		0, events,
		"other programs ran, and the address that was watched is the variable's only in the first; profile the program that owns it directly");
}
