// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/ocount_counter.h"

#include "libop/estimate/total.h"
#include "libop/model/core_types.h"
#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/slice_audit.h"
#include "opcontrol/engine/trap_cost.h"
#include "opcontrol/host/watch_target.h"

struct counter {
	const struct recording *recording;
	struct op_event_list events; /* the plan's, with the costs of their traps */
	struct queue *queue;
	struct engine *engine;
	bool running;
	struct watch_guard guard;
	GPtrArray *notes; /* these stay true to the end */

	/* Of the present stretch. */
	uint64_t start;
	GHashTable *lanes; /* by number: an array of struct op_series, one for each event */
	struct slice_audit audit;
};

/* What the lanes of one group add up to. */
struct sum {
	uint32_t served; /* the events that at least one of them can count */
	struct op_scaled events[OP_MAX_EVENTS];
};

counter *counter_new(const struct recording *recording, GError **error)
{
	counter *self = g_new0(counter, 1);

	engine_raise_descriptor_limit();
	self->recording = recording;
	self->events = recording->plan->events;
	if (recording->plan->nr_turns > 1)
		trap_costs_measure(&self->events, false);
	watch_guard_init(&self->guard, &self->events, recording->starts_at_exec);
	self->notes = g_ptr_array_new_with_free_func(g_free);
	self->lanes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	self->queue = queue_new();
	self->engine = perf_engine_open(recording, self->queue, error);
	if (!self->engine)
		g_clear_pointer(&self, counter_free);
	return self;
}

void counter_free(counter *self)
{
	if (self->engine) {
		counter_stop(self);
		self->engine->ops->close(self->engine);
	}
	queue_free(self->queue);
	g_hash_table_unref(self->lanes);
	g_ptr_array_unref(self->notes);
	g_free(self);
}

static void begin_stretch(counter *self, uint64_t start)
{
	self->start = start;
	g_hash_table_remove_all(self->lanes);
	slice_audit_init(&self->audit, self->recording->plan->nr_turns > 1,
			 self->recording->interval_ns);
}

bool counter_start(counter *self, GError **error)
{
	begin_stretch(self, op_now());
	self->running = self->engine->ops->start(self->engine, error);
	return self->running;
}

void counter_stop(counter *self)
{
	if (self->running)
		self->engine->ops->stop(self->engine);
	self->running = false;
	queue_remove_producers(self->queue);
}

static struct op_series *series_of(counter *self, uint32_t number)
{
	GArray *lane = g_hash_table_lookup(self->lanes, GUINT_TO_POINTER(number));

	if (!lane) {
		lane = g_array_new(false, false, sizeof(struct op_series));
		g_array_set_clear_func(lane, (GDestroyNotify)op_series_clear);
		g_array_set_size(lane, self->events.length);
		for (unsigned int i = 0; i < lane->len; i++)
			op_series_init(&g_array_index(lane, struct op_series, i),
				       self->recording->interval_ns,
				       self->recording->plan->nr_sets);
		g_hash_table_insert(self->lanes, GUINT_TO_POINTER(number), lane);
	}
	return &g_array_index(lane, struct op_series, 0);
}

static void add_slice(counter *self, const struct op_slice *slice)
{
	struct op_reading readings[OP_MAX_EVENTS], *next = readings;
	const struct op_stored_slice packed = {
		.active = slice->active,
		.start = slice->start,
		.end = slice->end,
		.ns = slice->ns,
		.readings = readings,
	};

	op_for_each_bit(event, slice->active)
		*next++ = slice->readings[event];
	op_series_add_all(series_of(self, slice->lane), &self->events, &packed);
	slice_audit_add(&self->audit, slice);
}

static void *copy_note(const void *record, void *unused)
{
	const struct op_note *note = &((const struct op_record *)record)->note;

	return op_record_note(0, note->events, note->text);
}

void counter_collect(counter *self)
{
	g_autoptr(GPtrArray) records = queue_pop(self->queue);

	for (unsigned int i = 0; i < records->len; i++) {
		const struct op_record *record = records->pdata[i];
		struct op_record *note = record->type == OP_RECORD_NOTE
						 ? copy_note(record, NULL)
						 : watch_guard_check(&self->guard, record);

		if (note)
			g_ptr_array_add(self->notes, note);
		if (record->type == OP_RECORD_SLICE)
			add_slice(self, record->slice);
	}
}

static uint32_t group_of(const struct counting *counting, uint32_t lane)
{
	if (counting->by_thread)
		return lane & OP_LOW_BITS(LANE_THREAD_BITS);
	return counting->by_cpu ? lane : 0;
}

static void add_lane(const counter *self, struct sum *sum, uint32_t number, GArray *lane)
{
	bool is_cpu =
		self->recording->scope == OP_SCOPE_SYSTEM || self->recording->counting->by_cpu;
	struct op_event local;

	for (unsigned int i = 0; i < lane->len; i++) {
		op_series_finish(&g_array_index(lane, struct op_series, i), &sum->events[i]);
		if (!is_cpu || op_event_on_cpu(&self->events.at[i], number, &local))
			sum->served |= OP_BIT(i);
	}
}

static void compute_total(struct op_total *total, const struct op_event *event,
			  const struct op_scaled *scaled, bool served)
{
	total->warnings = g_ptr_array_new_with_free_func(g_free);
	if (!served) {
		g_ptr_array_add(
			total->warnings,
			g_strdup(
				"not measured: its PMU is read on other CPUs; count the whole system"));
		return;
	}
	op_total_compute(total, event, scaled, NULL);
	if (event->clock && !(event->kernel && event->user))
		g_ptr_array_add(
			total->warnings,
			g_strdup(
				"it includes both kernel and user time, which only samples can tell apart; use operf for that"));
}

static void clear_group(void *data)
{
	struct count_group *group = data;

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
		g_clear_pointer(&group->totals[i].warnings, g_ptr_array_unref);
}

static int compare_groups(const void *a, const void *b)
{
	return OP_COMPARE(((const struct count_group *)a)->id, ((const struct count_group *)b)->id);
}

static GArray *scale_lanes(counter *self)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	GArray *groups = g_array_new(false, false, sizeof(struct count_group));
	GHashTableIter each;
	struct sum *sum;
	void *key, *lane;

	g_hash_table_iter_init(&each, self->lanes);
	while (g_hash_table_iter_next(&each, &key, &lane)) {
		uint32_t number = GPOINTER_TO_UINT(key);
		void *id = GUINT_TO_POINTER(group_of(self->recording->counting, number));

		if (!g_hash_table_contains(sums, id))
			g_hash_table_insert(sums, id, g_new0(struct sum, 1));
		add_lane(self, g_hash_table_lookup(sums, id), number, lane);
	}

	g_hash_table_iter_init(&each, sums);
	while (g_hash_table_iter_next(&each, &key, (void **)&sum)) {
		struct count_group group = { .id = GPOINTER_TO_UINT(key) };

		for (unsigned int i = 0; i < self->events.length; i++)
			compute_total(&group.totals[i], &self->events.at[i], &sum->events[i],
				      sum->served & OP_BIT(i));
		g_array_append_val(groups, group);
	}
	g_array_set_clear_func(groups, clear_group);
	g_array_sort(groups, compare_groups);
	return groups;
}

struct counts counter_take(counter *self)
{
	if (self->running)
		self->engine->ops->flush(self->engine);
	counter_collect(self);

	uint64_t end = op_now();
	struct counts taken = {
		.elapsed_ns = end - self->start,
		.groups = scale_lanes(self),
		.notes = g_ptr_array_copy(self->notes, copy_note, NULL),
	};

	slice_audit_report(&self->audit, taken.notes);
	begin_stretch(self, end);
	return taken;
}

void counts_clear(struct counts *self)
{
	g_array_unref(self->groups);
	g_ptr_array_unref(self->notes);
}
