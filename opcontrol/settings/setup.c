// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/settings/setup.h"

#include "libop/events/spec.h"
#include "opcontrol/engine/stack_copy.h"
#include "opcontrol/host/size_limit.h"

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
	if (!images)
		return NULL;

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

static unsigned int stack_copy_size(const struct settings *settings)
{
	if (!CAN_UNWIND || !settings->callgraph || settings->unwind == UNWIND_FRAME_POINTERS)
		return 0;
	return (settings->stack_bytes ?: DEFAULT_STACK_BYTES) & ~(sizeof(uint64_t) - 1);
}

/* A capture is laid against the sync marks of one whole run. */
static bool plan_retention(struct recording *recording, const char *keep, GError **error)
{
	if (keep && recording->marking.adapter)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--keep cannot go with a hardware adapter; give --marks=memory or --keep=none");
	return !keep || settings_parse_keep(keep, &recording->keep_ns, error);
}

bool setup_init(struct setup *self, const struct settings *settings, const struct target *target,
		GError **error)
{
	bool daemon = !target;
	struct op_plan_options options = {
		.counters = settings->counters,
		.counts_only = settings->counts_only,
		.system_wide = daemon ? !settings->cgroup : target_is_whole_cpus(target),
	};
	const char *overhead = daemon ? DAEMON_OVERHEAD : COMMAND_OVERHEAD;
	const char *max_size = daemon ? DAEMON_MAX_SIZE : NO_MAX_SIZE;
	g_autoptr(op_catalogue) catalogue = op_catalogue_for_cpu(settings->cpu_id, error);
	struct op_event_list events;

	if (!catalogue || !setup_check_buffers(settings, error) ||
	    !settings_check_vmlinux(settings, error) ||
	    !event_choice_init(&self->asked, settings, catalogue, &options, error))
		return false;
	events = self->asked.events;
	self->default_fell_back =
		event_choice_uses_default_event(settings) && events.at[0].kind != OP_EVENT_HARDWARE;
	if (daemon)
		op_event_list_relax(&events);
	if (!op_plan_init(&self->plan, catalogue, &events, &options, error))
		return false;

	self->daemon_target.kind = TARGET_SYSTEM;
	self->recording = (struct recording){
		.job = {
			.plan = &self->plan,
			.target = target ?: &self->daemon_target,
			.engine = settings->engine,
			.interval_ns = settings->mux_interval_ms * OP_NS_PER_MS,
			.stack_depth = settings->callgraph,
			.stack_copy_size = stack_copy_size(settings),
			.caps_counters = settings->counters,
			.buffer_size = settings->buffer_size,
			.buffer_watershed = settings->buffer_watershed,
			.cpu_buffer_size = settings->cpu_buffer_size,
		},
		.marking = marking_choose(settings->marks, daemon || target_is_cpus(target), !daemon),
		.info = {
			.metrics = self->asked.metrics,
			.shows_metrics = self->asked.shows_metrics,
			.formulas = self->asked.formulas,
			.separate = settings->separate,
			.image_filter = resolve_images(settings->images, self->asked.notes),
		},
		.vmlinux = settings->vmlinux,
	};
	self->recording.info.marks = self->recording.marking.adapter;
	return settings_parse_overhead(settings->overhead ?: overhead, &self->recording.job.budget,
				       error) &&
	       size_limit_parse(settings->max_size ?: max_size, &self->recording.max_size, error) &&
	       plan_retention(&self->recording, settings->keep, error) &&
	       event_choice_check_metrics(&self->asked, &self->plan.events, error);
}

bool setup_aim_daemon(struct setup *self, const struct settings *settings, GError **error)
{
	return !settings->cgroup ||
	       target_choose_cgroup(&self->daemon_target, settings->cgroup, error);
}

void setup_clear(struct setup *self)
{
	target_clear(&self->daemon_target);
	if (self->recording.job.plan)
		op_plan_clear(&self->plan);
	self->recording.job.plan = NULL;
	event_choice_clear(&self->asked);
}
