/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looks a name up in each source of events in turn. */
#include "libop/events/catalogue.h"
#include "libop/events/catalogue_source.h"

#include "libop/base/nearest.h"
#include "libop/model/core_types.h"

#include <string.h>

/*
 * Sysfs and the tables come before OProfile's names, so that Arm's inst_retired is Arm's own.
 * libpfm4 comes late: it is slow to start, and some of its codes are wrong.
 */
static const struct op_event_source *const sources[] = {
	&op_generic_events, &op_cache_events,  &op_watch_events,
	&op_sysfs_events,   &op_table_events,  &op_oprofile_events,
	&op_raw_events,	    &op_vendor_events, &op_tracepoint_events,
};

static const struct op_event blank_event = {
	.kind = OP_EVENT_HARDWARE,
	.unit_mask_description = "No unit mask",
	.kernel = true,
	.user = true,
};

struct op_catalogue *op_catalogue_new(const char *root)
{
	struct op_catalogue *catalogue = g_new0(struct op_catalogue, 1);

	catalogue->root = g_strdup(root);
	catalogue->tracefs = -1;
	return catalogue;
}

void op_catalogue_free(struct op_catalogue *catalogue)
{
	if (!catalogue)
		return;
	g_clear_pointer(&catalogue->pmus, g_array_unref);
	g_clear_pointer(&catalogue->table, op_table_free);
	g_clear_error(&catalogue->no_table);
	op_close(&catalogue->tracefs);
	g_free(catalogue->root);
	g_free(catalogue);
}

static bool find_in(const struct op_event_source *source, struct op_catalogue *catalogue,
		    const char *name, const char *unit_mask, struct op_event *event, GError **error)
{
	*event = blank_event;
	if (!source->find(catalogue, name, unit_mask, event, error))
		return false;
	if (op_event_missing_types(event)) {
		g_autofree char *types = op_core_type_names(event, event->core_types);

		event->description =
			op_intern_printf("%s, on the %s CPUs only", event->description, types);
	}
	event->name = g_intern_string(event->name);
	event->description = g_intern_string(event->description);
	event->unit_mask_description = g_intern_string(event->unit_mask_description);
	event->pmu = g_intern_string(event->pmu);
	event->automatic_count = true;
	if (!event->count)
		event->count = op_hardware_count(event->name);
	return true;
}

/*
 * A source that knows the name but refuses it does not end the search: libpfm4 may know more
 * masks of BR_INST_RETIRED than OProfile's table does, and then also words the better refusal.
 */
static bool search(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		   struct op_event *event, GError **error)
{
	g_autoptr(GError) refusal = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		GError *reason = NULL;

		if (find_in(sources[i], catalogue, name, unit_mask, event, &reason))
			return true;
		if (reason) {
			g_clear_error(&refusal);
			refusal = reason;
		}
	}
	if (refusal)
		g_propagate_error(error, g_steal_pointer(&refusal));
	return false;
}

static GPtrArray *names_in(const struct op_event_source *source, struct op_catalogue *catalogue)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	if (source->add_names)
		source->add_names(catalogue, names);
	return names;
}

static struct op_nearest nearest_name(struct op_catalogue *catalogue, const char *name)
{
	struct op_nearest nearest = op_nearest_to(name);

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		g_autoptr(GPtrArray) names = names_in(sources[i], catalogue);

		for (unsigned int j = 0; j < names->len; j++)
			op_nearest_offer(&nearest, names->pdata[j]);
	}
	return nearest;
}

bool op_catalogue_find(struct op_catalogue *catalogue, const char *name, const char *unit_mask,
		       struct op_event *event, GError **error)
{
	GError *refusal = NULL;
	struct op_nearest nearest;

	if (search(catalogue, name, unit_mask, event, &refusal))
		return true;
	if (refusal) {
		g_propagate_error(error, refusal);
		return false;
	}
	nearest = nearest_name(catalogue, name);
	if (catalogue->no_table && op_catalogue_has_pmu(catalogue) && !nearest.best)
		return op_fail(error, OP_ERROR_INPUT, "unknown event '%s', and %s", name,
			       catalogue->no_table->message);
	return op_fail(error, OP_ERROR_INPUT,
		       "unknown event '%s'%s; %s'opcontrol --list-events' shows every event", name,
		       op_catalogue_has_pmu(catalogue) ? "" : " on this machine, which has no PMU",
		       op_nearest_question(&nearest));
}

bool op_catalogue_knows(struct op_catalogue *catalogue, const char *name)
{
	g_autoptr(GError) refusal = NULL;
	struct op_event event;

	return search(catalogue, name, NULL, &event, &refusal) || refusal;
}

static void visit_name(const struct op_event_source *source, struct op_catalogue *catalogue,
		       const char *name, GHashTable *seen, op_event_visitor *visit, void *data)
{
	g_autoptr(GArray) masks = source->unit_masks ? source->unit_masks(name) : NULL;
	const char *any_mask = masks ? g_array_index(masks, struct op_unit_mask, 0).name : NULL;
	struct op_event event;

	if (!find_in(source, catalogue, name, NULL, &event, NULL) &&
	    !(any_mask && find_in(source, catalogue, name, any_mask, &event, NULL)))
		return;
	/* An earlier source hides a name, but not the further masks of that name. */
	if (g_hash_table_add(seen, source == &op_oprofile_events
					   ? g_strdup(event.name)
					   : g_ascii_strdown(event.name, -1)) ||
	    masks)
		visit(&event, masks, data);
}

void op_catalogue_foreach(struct op_catalogue *catalogue, op_event_visitor *visit, void *data)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		g_autoptr(GPtrArray) names = names_in(sources[i], catalogue);

		for (unsigned int j = 0; j < names->len; j++)
			visit_name(sources[i], catalogue, names->pdata[j], seen, visit, data);
	}
}
