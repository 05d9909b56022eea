/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OProfile's common names, as other names for the kernel's generic events. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"
#include "libop/model/event.h"

static bool find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		 struct op_event *event, GError **error)
{
	const struct op_event_alias *alias = op_event_alias_find(name);

	if (!alias || !alias->oprofile)
		return false;
	event->name = alias->name;
	event->unit_mask = alias->unit_mask;
	if (!op_find_generic(catalogue, alias->generic, event, error))
		return false;
	/* The generic events are last-level ones on Intel only: AMD counts L2, Arm L1. */
	if (g_str_has_prefix(event->name, "LLC_") &&
	    !g_str_equal(op_catalogue_cpu_type(catalogue), "i386/arch_perfmon"))
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "%s is an event of Intel CPUs; use %s, which may count "
			       "another level of cache here",
			       event->name, alias->generic);
	return op_check_fixed_mask(event, unit_mask, error);
}

static void add_names(struct op_catalogue *catalogue, GPtrArray *names)
{
	for (const struct op_event_alias *alias = op_event_aliases; alias->name; alias++)
		if (alias->oprofile)
			g_ptr_array_add(names, g_strdup(alias->name));
}

const struct op_event_source op_oprofile_events = { .find = find, .add_names = add_names };
