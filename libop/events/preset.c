// SPDX-License-Identifier: GPL-2.0-or-later
/* Picks the events of a preset that this machine and this user can count. */
#include "libop/events/preset.h"

#include "libop/events/perf.h"
#include "libop/events/probe.h"
#include "libop/events/spec.h"

#include <errno.h>
#include <string.h>

struct chooser {
	op_catalogue *catalogue;
	const struct op_machine *machine;
	struct op_event_list *events;
	bool any_usable;
	GString *left_out;
	GError *first_cause;
};

bool op_events_coincide(const struct op_event *a, const struct op_event *b)
{
	if (a->kind == OP_EVENT_WATCH || b->kind == OP_EVENT_WATCH)
		return g_str_equal(a->name, b->name);
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->config2 == b->config2;
}

bool op_event_try(const struct op_machine *machine, struct op_event event, GError **error)
{
	const struct op_event *group[] = { &event };
	struct perf_event_attr attr;

	if (event.kernel_requested && !machine->may_count_kernel)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "%s needs access to kernel mode; run as root, or set "
			       "kernel.perf_event_paranoid to 1",
			       event.name);
	event.kernel &= machine->may_count_kernel;
	event.precise = event.precision == OP_PRECISION_NEEDED;

	enum op_trial outcome = machine->trial(machine, group, 1);

	if (outcome == OP_TRIAL_DEAD)
		return op_probe_fail_dead(&event, error);
	/* Counters that are merely busy are for planning to explain. */
	if (outcome != OP_TRIAL_REFUSED || errno == EBUSY)
		return true;
	op_perf_attr_init(&attr, &event);
	return op_perf_fail(error, event.name, &attr, 0);
}

static bool add_event(struct op_event_list *events, const struct op_event *event, GError **error)
{
	for (unsigned int i = 0; i < events->length; i++)
		if (op_events_coincide(&events->at[i], event))
			return true;
	if (events->length == OP_MAX_EVENTS)
		return op_fail(error, OP_ERROR_INPUT,
			       "too many events: '%s' is the 33rd; choose fewer presets or events",
			       event->name);
	events->at[events->length++] = *event;
	return true;
}

/* In a user's file, bad input is a mistake to point out, not something that the machine lacks. */
static bool offer(struct chooser *self, const char *spec, bool built_in, GError **error)
{
	g_auto(GStrv) choices = g_strsplit(spec, "|", built_in ? -1 : 1);
	struct op_event_list found = { 0 };
	g_autoptr(GError) cause = NULL;

	for (char **choice = choices; *choice; choice++) {
		GError **why = cause ? NULL : &cause;

		found.length = 0;
		if (op_event_list_add(&found, self->catalogue, *choice, why) &&
		    op_event_try(self->machine, found.at[0], why)) {
			self->any_usable = true;
			return add_event(self->events, &found.at[0], error);
		}
	}
	if (!built_in && !found.length && cause && cause->code == OP_ERROR_INPUT)
		return op_fail(error, OP_ERROR_INPUT, "%s", cause->message);
	g_string_append_printf(self->left_out, "%s%s", self->left_out->len ? ", " : "", choices[0]);
	if (!self->first_cause)
		self->first_cause = g_steal_pointer(&cause);
	return true;
}

static bool offer_line(struct chooser *self, const struct op_preset_line *line, GError **error)
{
	g_auto(GStrv) specs = g_strsplit(line->preset ? line->text : "", ",", -1);

	for (char **spec = specs; *spec; spec++) {
		if (*g_strstrip(*spec) && !offer(self, *spec, !line->file, error)) {
			if (line->file)
				g_prefix_error(error, "%s, line %u: ", line->file, line->number);
			return false;
		}
	}
	return true;
}

bool op_preset_choose(const GArray *lines, op_catalogue *catalogue,
		      const struct op_machine *machine, struct op_event_list *events,
		      GPtrArray *notes, GError **error)
{
	const struct op_preset_line *all = &g_array_index(lines, struct op_preset_line, 0);
	const char *name = all->file ?: all->preset;
	g_autoptr(GString) left_out = g_string_new(NULL);
	struct chooser self = { catalogue, machine, events, .left_out = left_out };
	bool ok = true;

	for (unsigned int i = 0; ok && i < lines->len; i++)
		ok = offer_line(&self, &all[i], error);

	g_autoptr(GError) cause = self.first_cause;

	if (ok && !self.any_usable)
		return op_fail(error, OP_ERROR_UNSUPPORTED, "preset %s has no usable event: %s",
			       name, cause ? cause->message : "it lists none; add one");
	if (ok && cause)
		op_warn(notes, "preset %s leaves out %s (%.*s)", name, left_out->str,
			(int)strcspn(cause->message, ";"), cause->message);
	return ok;
}
