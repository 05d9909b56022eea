// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/lanes.h"

#include <math.h>

#define MAX_LANES 32
#define STRETCHES 600 /* in a lane */

/* One phase within its enclosing ones. A root has no phase, and stands for a thread or for all. */
struct lane {
	const struct op_phase *phase;
	struct lane *parent;
	GHashTable *children; /* by phase */
	uint32_t pid, tid;
	uint64_t total_ns;
	double *covered; /* how much of each stretch, or NULL if the lane is left out */
	double reached;	 /* in stretches */
	int index;	 /* in the page, or -1 */
};

struct layout {
	GPtrArray *lanes; /* without the roots; a parent is before its children */
	GPtrArray *roots;
	GPtrArray *of_activity; /* each one's lane */
	bool by_thread;
};

struct thread {
	uint64_t key;
	struct lane *root;
	GArray *open; /* indexes of the activities that may enclose the next, the outermost first */
};

static void lane_free(void *data)
{
	struct lane *lane = data;

	g_hash_table_unref(lane->children);
	g_free(lane->covered);
	g_free(lane);
}

static void thread_free(void *data)
{
	struct thread *thread = data;

	g_array_unref(thread->open);
	g_free(thread);
}

static void layout_clear(struct layout *layout)
{
	g_ptr_array_unref(layout->lanes);
	g_ptr_array_unref(layout->roots);
	g_ptr_array_unref(layout->of_activity);
}

static struct lane *add_lane(GPtrArray *lanes, const struct op_activity *first)
{
	struct lane *lane = g_new(struct lane, 1);

	*lane = (struct lane){
		.children = g_hash_table_new(NULL, NULL),
		.pid = first->pid,
		.tid = first->tid,
		.index = -1,
	};
	g_ptr_array_add(lanes, lane);
	return lane;
}

/* A phase within itself stays in the outer one's lane, so recursion adds none. */
static struct lane *lane_within(struct layout *layout, struct lane *parent,
				const struct op_activity *activity)
{
	struct lane *lane = g_hash_table_lookup(parent->children, activity->phase);

	for (struct lane *outer = parent; outer && !lane; outer = outer->parent)
		if (outer->phase == activity->phase)
			lane = outer;
	if (!lane) {
		lane = add_lane(layout->lanes, activity);
		lane->phase = activity->phase;
		lane->parent = parent;
		g_hash_table_insert(parent->children, (void *)activity->phase, lane);
	}
	return lane;
}

static struct thread *thread_of(GHashTable *threads, struct layout *layout,
				const struct op_activity *activity)
{
	uint64_t key = (uint64_t)activity->pid << 32 | activity->tid;
	struct thread *thread = g_hash_table_lookup(threads, &key);

	if (thread)
		return thread;
	if (layout->by_thread || !layout->roots->len)
		add_lane(layout->roots, activity);
	thread = g_new(struct thread, 1);
	thread->key = key;
	thread->root = layout->roots->pdata[layout->roots->len - 1];
	thread->open = g_array_new(false, false, sizeof(unsigned int));
	g_hash_table_insert(threads, &thread->key, thread);
	return thread;
}

static const struct op_activity *activity_at(const table *t, unsigned int index)
{
	return &g_array_index(t->log.activities, struct op_activity, index);
}

/* Forgets the open activities that do not enclose this one. */
static struct lane *enclosing_lane(const table *t, const struct layout *layout,
				   struct thread *thread, const struct op_activity *activity)
{
	for (GArray *open = thread->open; open->len; g_array_set_size(open, open->len - 1)) {
		unsigned int last = g_array_index(open, unsigned int, open->len - 1);

		if (activity_at(t, last)->end >= activity->end)
			return layout->of_activity->pdata[last];
	}
	return thread->root;
}

static struct layout lay_out(const table *t, bool by_thread)
{
	g_autoptr(GHashTable) threads =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, thread_free);
	struct layout layout = {
		.lanes = g_ptr_array_new_with_free_func(lane_free),
		.roots = g_ptr_array_new_with_free_func(lane_free),
		.of_activity = g_ptr_array_new(),
		.by_thread = by_thread,
	};

	for (unsigned int i = 0; i < t->log.activities->len; i++) {
		const struct op_activity *activity = activity_at(t, i);
		struct thread *thread = thread_of(threads, &layout, activity);
		struct lane *lane = lane_within(
			&layout, enclosing_lane(t, &layout, thread, activity), activity);

		lane->total_ns += activity->end - activity->start;
		g_ptr_array_add(layout.of_activity, lane);
		g_array_append_val(thread->open, i);
	}
	return layout;
}

static int longest_first(const void *left, const void *right)
{
	const struct lane *const *a = left, *const *b = right;

	return OP_COMPARE((*b)->total_ns, (*a)->total_ns);
}

static void keep_longest(GPtrArray *lanes)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	g_ptr_array_extend(sorted, lanes, NULL, NULL);
	g_ptr_array_sort(sorted, longest_first);
	for (unsigned int i = 0; i < MIN(sorted->len, MAX_LANES); i++)
		((struct lane *)sorted->pdata[i])->covered = g_new0(double, STRETCHES);
}

static double place_of(struct op_stretch axis, uint64_t time)
{
	uint64_t ns = CLAMP(time, axis.start, axis.end) - axis.start;

	return STRETCHES * ((double)ns / (double)op_stretch_ns(axis));
}

/* Activities come by their starts, so skipping to what was reached counts an overlap once. */
static void cover(struct lane *lane, double start, double end)
{
	double from = fmax(start, lane->reached);

	for (unsigned int i = (unsigned int)from; i < STRETCHES && i < end; i++)
		lane->covered[i] += fmax(0, fmin(end, i + 1) - fmax(from, i));
	lane->reached = fmax(from, end);
}

/* Percentages are rounded up, so that the briefest activity shows. */
static json_t *from_lane(const table *t, const struct lane *lane, bool by_thread)
{
	json_t *percents = json_array();
	json_t *thread = by_thread ? json_pack("[II]", (json_int_t)lane->pid, (json_int_t)lane->tid)
				   : json_null();
	unsigned int phase = 0;

	g_ptr_array_find(t->profile->phases, lane->phase, &phase);
	for (unsigned int i = 0; i < STRETCHES; i++)
		json_array_append_new(percents,
				      from_number(fmin(ceil(100 * lane->covered[i]), 100)));
	return json_pack("{si si so so}", "phase", phase, "parent", lane->parent->index, "thread",
			 thread, "covered", percents);
}

void html_add_lanes(json_t *timeline, const table *t, struct op_stretch axis)
{
	struct layout layout = lay_out(t, true);
	json_t *array = json_array();

	if (layout.lanes->len > MAX_LANES && layout.roots->len > 1) {
		layout_clear(&layout);
		layout = lay_out(t, false);
	}
	keep_longest(layout.lanes);
	for (unsigned int i = 0; i < layout.of_activity->len; i++) {
		struct lane *lane = layout.of_activity->pdata[i];

		if (lane->covered)
			cover(lane, place_of(axis, activity_at(t, i)->start),
			      place_of(axis, activity_at(t, i)->end));
	}
	for (unsigned int i = 0; i < layout.lanes->len; i++) {
		struct lane *lane = layout.lanes->pdata[i];

		if (!lane->covered || (lane->parent->phase && lane->parent->index < 0))
			continue;
		lane->index = (int)json_array_size(array);
		json_array_append_new(array, from_lane(t, lane, layout.by_thread));
	}
	json_object_set_new(timeline, "omittedLanes",
			    from_count(layout.lanes->len - json_array_size(array)));
	json_object_set_new(timeline, "lanes", array);
	layout_clear(&layout);
}
