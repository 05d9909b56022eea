// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/setup.h"

#include "libop/events/spec.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/host/size_limit.h"
#include "opmark/wire.h"

#include <stdlib.h>
#include <string.h>

bool setup_check_buffers(const struct settings *settings, GError **error)
{
	unsigned int size = settings->buffer_size ?: DEFAULT_BUFFER_SIZE;

	return settings->buffer_watershed < size ||
	       op_fail(error, OP_ERROR_INPUT,
		       "--buffer-watershed=%u is not below the buffer size, %u; lower it, or raise "
		       "--buffer-size",
		       settings->buffer_watershed, size);
}

/* The kernel names a mapped file by its real path, so that is what samples are matched against. */
static const char *resolve_images(const char *images, GPtrArray *notes)
{
	g_auto(GStrv) paths = g_strsplit(images, ",", -1);
	g_autoptr(GString) list = g_string_new(NULL);

	for (char **path = paths; *path; path++) {
		g_autofree char *real = realpath(*path, NULL);

		if (!real || strchr(real, ',')) {
			g_ptr_array_add(notes,
					g_strdup_printf("--image %s %s, so it may get no samples",
							*path,
							real ? "leads to a path with a comma"
							     : "is not found"));
			g_clear_pointer(&real, g_free);
		}
		g_string_append_printf(list, "%s%s", list->len ? "," : "", real ?: *path);
	}
	return g_intern_string(list->str);
}

bool setup_init(struct setup *self, const struct settings *settings, enum setup_use use,
		GError **error)
{
	struct op_plan_options options = {
		.counters = settings->counters,
		.system_wide = use != SETUP_PROCESS,
	};
	unsigned int interval_ms = use == SETUP_DAEMON ? DAEMON_INTERVAL_MS : COMMAND_INTERVAL_MS;
	const char *max_size = use == SETUP_DAEMON ? DAEMON_MAX_SIZE : NO_MAX_SIZE;
	struct op_event_list events;

	if (!setup_check_buffers(settings, error) || !settings_check_vmlinux(settings, error) ||
	    !selection_init(&self->asked, settings, &options, error))
		return false;
	events = self->asked.events;
	self->default_fell_back =
		selection_uses_default_event(settings) && events.at[0].kind != OP_EVENT_HARDWARE;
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
		.metrics = self->asked.metrics,
		.shows_metrics = settings->presets || settings->metrics,
		.stack_depth = settings->callgraph,
		.separate = settings->separate,
		.image_filter = settings->images
					? resolve_images(settings->images, self->asked.notes)
					: NULL,
		.vmlinux = settings->vmlinux,
		.marking =
			marking_choose(settings->marks, options.system_wide, use != SETUP_DAEMON),
		.caps_counters = settings->counters,
		.buffer_size = settings->buffer_size,
		.buffer_watershed = settings->buffer_watershed,
		.cpu_buffer_size = settings->cpu_buffer_size,
	};
	return size_limit_parse(settings->max_size ?: max_size, &self->recording.max_size, error) &&
	       selection_check_metrics(&self->asked, &self->plan.events, error);
}

void setup_clear(struct setup *self)
{
	if (self->recording.plan)
		op_plan_clear(&self->plan);
	self->recording.plan = NULL;
	selection_clear(&self->asked);
}

void setup_print_notes(const struct setup *self)
{
	if (self->default_fell_back)
		program_say("no hardware counters here; the default event is %s",
			    self->asked.events.at[0].name);
	for (unsigned int i = 0; i < self->asked.notes->len; i++)
		program_say("%s", (const char *)self->asked.notes->pdata[i]);
}

void setup_print_adapter_advice(const struct setup *self)
{
	const char *adapter = self->recording.marking.adapter;

	if (adapter)
		program_say("programs use the adapter only if they were started with %s=%s",
			    OPMARK_ADAPTER_VARIABLE, adapter);
}
