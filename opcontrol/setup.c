// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/setup.h"

#include "libop/event_spec.h"

#include <stdio.h>

bool setup_uses_default_event(const struct settings *settings)
{
	return !settings->events || g_ascii_strcasecmp(settings->events, "default") == 0;
}

bool setup_check_buffers(const struct settings *settings, GError **error)
{
	unsigned int size = settings->buffer_size ?: DEFAULT_BUFFER_SIZE;

	return settings->buffer_watershed < size ||
	       op_fail(error, OP_ERROR_INPUT,
		       "--buffer-watershed=%u is not below the buffer size, %u; lower it, or raise "
		       "--buffer-size",
		       settings->buffer_watershed, size);
}

bool setup_init(struct setup *self, const struct settings *settings, enum setup_use use,
		GError **error)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_new("");
	const struct op_plan_options options = {
		.counters = settings->counters,
		.system_wide = use != SETUP_PROCESS,
	};
	unsigned int interval_ms = use == SETUP_DAEMON ? DAEMON_INTERVAL_MS : COMMAND_INTERVAL_MS;
	struct op_event_list events = { 0 };

	if (!setup_check_buffers(settings, error) ||
	    !op_event_list_add(&events, catalogue, settings->events ? settings->events : "default",
			       error))
		return false;
	self->asked = events;
	self->default_fell_back =
		setup_uses_default_event(settings) && events.at[0].kind != OP_EVENT_HARDWARE;
	if (use == SETUP_DAEMON)
		op_event_list_relax(&events);
	if (!op_plan_init(&self->plan, &events, &options, error))
		return false;

	if (settings->mux_interval_ms)
		interval_ms = settings->mux_interval_ms;
	self->recording = (struct recording){
		.plan = &self->plan,
		.engine = settings->engine,
		.scope = options.system_wide ? OP_SCOPE_SYSTEM : OP_SCOPE_COMMAND,
		.interval_ns = interval_ms * OP_NS_PER_MS,
		.stack_depth = settings->callgraph,
		.caps_counters = settings->counters,
		.buffer_size = settings->buffer_size,
		.buffer_watershed = settings->buffer_watershed,
		.cpu_buffer_size = settings->cpu_buffer_size,
	};
	return true;
}

void setup_clear(struct setup *self)
{
	if (self->recording.plan)
		op_plan_clear(&self->plan);
	self->recording.plan = NULL;
}

void setup_print_fallback(const struct setup *self)
{
	if (self->default_fell_back)
		fprintf(stderr, "opcontrol: no hardware counters here; the default event is %s\n",
			self->asked.at[0].name);
}
