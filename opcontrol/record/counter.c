// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/counter.h"

#include "libop/estimate/flaw.h"
#include "libop/estimate/total.h"
#include "libop/model/core_types.h"
#include "opcontrol/host/idle_time.h"

#include <math.h>

struct counter {
	struct feed feed;
	GPtrArray *notes; /* these stay true to the end */

	/* Of the present stretch. */
	uint64_t start;
	GArray *idle_at_start, *idle_at_end; /* NULL unless the target is CPUs */
	GHashTable *lanes; /* by number: an array of struct op_series, one for each event */
};

/* What the lanes of one group add up to. */
struct sum {
	uint32_t served; /* the events that at least one of them can count */
	uint64_t idle_ns, nr_cpus;
	struct op_scaled events[OP_MAX_EVENTS];
};

static const struct op_event_list *events_of(const counter *self)
{
	return &self->feed.job->plan->events;
}

counter *counter_new(const struct engine_job *job, GError **error)
{
	counter *self = g_new0(counter, 1);

	self->notes = g_ptr_array_new_with_free_func(g_free);
	self->lanes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	if (!feed_open(&self->feed, job, error))
		g_clear_pointer(&self, counter_free);
	return self;
}

void counter_free(counter *self)
{
	feed_close(&self->feed);
	g_hash_table_unref(self->lanes);
	g_ptr_array_unref(self->notes);
	g_clear_pointer(&self->idle_at_start, g_array_unref);
	g_clear_pointer(&self->idle_at_end, g_array_unref);
	g_free(self);
}

static void read_idle_time(counter *self)
{
	g_clear_pointer(&self->idle_at_start, g_array_unref);
	self->idle_at_start = self->idle_at_end;
	self->idle_at_end = target_is_whole_cpus(self->feed.job->target) ? idle_time_read() : NULL;
}

static void begin_stretch(counter *self, uint64_t start)
{
	self->start = start;
	g_hash_table_remove_all(self->lanes);
	feed_forget_slices(&self->feed);
}

bool counter_start(counter *self, GError **error)
{
	read_idle_time(self);
	begin_stretch(self, op_now());
	return feed_start(&self->feed, error);
}

void counter_stop(counter *self)
{
	feed_stop(&self->feed);
}

static struct op_series *series_of(counter *self, uint32_t number)
{
	GArray *lane = g_hash_table_lookup(self->lanes, GUINT_TO_POINTER(number));

	if (!lane) {
		lane = g_array_new(false, false, sizeof(struct op_series));
		g_array_set_clear_func(lane, (GDestroyNotify)op_series_clear);
		g_array_set_size(lane, events_of(self)->length);
		for (unsigned int i = 0; i < lane->len; i++)
			op_series_init(&g_array_index(lane, struct op_series, i),
				       self->feed.job->interval_ns, self->feed.job->plan->nr_sets);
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
		.gauges = slice->gauges,
		.readings = readings,
	};

	op_for_each_bit(event, slice->active)
		*next++ = slice->readings[event];
	op_series_add(series_of(self, slice->lane), events_of(self), &packed);
}

static void *copy_note(const void *record, void *unused)
{
	const struct op_note *note = &((const struct op_record *)record)->note;

	return op_record_flaw(note->events, note->flaw, note->text);
}

void counter_collect(counter *self)
{
	g_autoptr(GPtrArray) records = feed_take(&self->feed);

	for (unsigned int i = 0; i < records->len; i++) {
		const struct op_record *record = records->pdata[i];

		if (record->type == OP_RECORD_NOTE)
			g_ptr_array_add(self->notes, copy_note(record, NULL));
		if (record->type == OP_RECORD_SLICE)
			add_slice(self, record->slice);
	}
}

static uint32_t group_of(enum lane_split split, uint32_t lane)
{
	if (split == SPLIT_BY_THREAD)
		return lane & OP_LOW_BITS(LANE_THREAD_BITS);
	return split == SPLIT_BY_CPU ? lane : 0;
}

static void add_lane(const counter *self, struct sum *sum, uint32_t number, GArray *lane)
{
	bool is_cpu = target_is_whole_cpus(self->feed.job->target) ||
		      self->feed.job->split == SPLIT_BY_CPU;
	struct op_event local;

	if (self->idle_at_start) {
		sum->idle_ns += idle_time_between(self->idle_at_start, self->idle_at_end, number);
		sum->nr_cpus++;
	}
	for (unsigned int i = 0; i < lane->len; i++) {
		op_series_finish(&g_array_index(lane, struct op_series, i), &sum->events[i]);
		if (!is_cpu || op_event_on_cpu(&events_of(self)->at[i], number, &local))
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

/* A CPU's clock runs on while it idles. The CPUs' errors of rounding are independent. */
static void omit_idle_time(struct op_figure *figure, const struct sum *sum)
{
	double idle = (double)sum->idle_ns,
	       margin = (double)idle_time_step() * (1 + sqrt((double)sum->nr_cpus));

	figure->exact = false;
	figure->estimate = fmax(figure->estimate - idle, 0);
	figure->low = fmax(figure->low - idle - margin, 0);
	figure->high = fmax(figure->high - idle, 0) + margin;
}

static struct op_flaw flaw_of(const GPtrArray *notes, unsigned int event)
{
	struct op_flaw flaw = { 0 };

	for (unsigned int i = 0; i < notes->len; i++) {
		const struct op_note *note = &((const struct op_record *)notes->pdata[i])->note;

		if (!note->events || note->events & OP_BIT(event))
			op_flaw_add(&flaw, note->flaw);
	}
	return flaw;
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

static GArray *scale_lanes(counter *self, const GPtrArray *notes)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	GArray *groups = g_array_new(false, false, sizeof(struct count_group));
	GHashTableIter each;
	struct sum *sum;
	void *key, *lane;

	g_hash_table_iter_init(&each, self->lanes);
	while (g_hash_table_iter_next(&each, &key, &lane)) {
		uint32_t number = GPOINTER_TO_UINT(key);
		void *id = GUINT_TO_POINTER(group_of(self->feed.job->split, number));

		if (!g_hash_table_contains(sums, id))
			g_hash_table_insert(sums, id, g_new0(struct sum, 1));
		add_lane(self, g_hash_table_lookup(sums, id), number, lane);
	}

	g_hash_table_iter_init(&each, sums);
	while (g_hash_table_iter_next(&each, &key, (void **)&sum)) {
		struct count_group group = { .id = GPOINTER_TO_UINT(key) };

		for (unsigned int i = 0; i < events_of(self)->length; i++) {
			compute_total(&group.totals[i], &events_of(self)->at[i], &sum->events[i],
				      sum->served & OP_BIT(i));
			if (sum->nr_cpus && events_of(self)->at[i].clock)
				omit_idle_time(&group.totals[i].figure, sum);
			op_total_allow_for_flaw(&group.totals[i], flaw_of(notes, i));
		}
		g_array_append_val(groups, group);
	}
	g_array_set_clear_func(groups, clear_group);
	g_array_sort(groups, compare_groups);
	return groups;
}

struct counts counter_take(counter *self)
{
	feed_flush(&self->feed);
	read_idle_time(self);
	counter_collect(self);

	uint64_t end = op_now();
	struct counts taken = {
		.elapsed_ns = end - self->start,
		.notes = g_ptr_array_copy(self->notes, copy_note, NULL),
	};

	feed_report(&self->feed, taken.notes);
	taken.groups = scale_lanes(self, taken.notes);
	begin_stretch(self, end);
	return taken;
}

void counts_clear(struct counts *self)
{
	g_array_unref(self->groups);
	g_ptr_array_unref(self->notes);
}
