// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/activities.h"

#define NO_PARENT UINT32_MAX
#define DROPPED UINT32_MAX /* in place of a match */

struct entry {
	uint64_t start, end;
	struct op_phase_sums *phase;
	uint32_t parent;       /* the innermost that was open at its start */
	uint32_t outlasted_by; /* the first in the chain of parents that ends later */
	uint32_t match;
	bool is_echo, goes_on;
};

/* The activities of one thread from one source. */
struct track {
	uint64_t task; /* as a key: the pid, then the tid */
	uint32_t pid, tid;
	uint64_t time;
	bool is_echo;	 /* its latest mark */
	GArray *entries; /* in order of start */
	GArray *open;	 /* indexes, the innermost last */
	uint64_t breaks; /* those that concern it and have been applied */
	struct track *next_of_tid;
};

struct op_activities {
	op_phase_set *phases;
	GPtrArray *tracks;
	GHashTable *by_task; /* those of the present source */
	GHashTable *by_tid;
	GHashTable *breaks; /* the number of losses and resets of each process; 0 means all */
	uint64_t joined;    /* when the previous segment stopped counting time; or 0 */
	uint64_t nr_cuts;   /* a segment has two at most, and each visits every track */
};

static void free_track(void *data)
{
	struct track *track = data;

	g_array_unref(track->entries);
	g_array_unref(track->open);
	g_free(track);
}

/* g_int64_hash() may fold the halves together, and a main thread's tid equals its pid. */
static guint hash_task(const void *key)
{
	uint64_t task = *(const uint64_t *)key;

	return (task >> 32) * 31 + task;
}

op_activities *op_activities_new(op_phase_set *phases)
{
	op_activities *all = g_new0(op_activities, 1);

	all->phases = phases;
	all->tracks = g_ptr_array_new_with_free_func(free_track);
	all->by_task = g_hash_table_new(hash_task, g_int64_equal);
	all->by_tid = g_hash_table_new(NULL, NULL);
	all->breaks = g_hash_table_new(NULL, NULL);
	return all;
}

void op_activities_free(op_activities *all)
{
	g_hash_table_unref(all->breaks);
	g_hash_table_unref(all->by_tid);
	g_hash_table_unref(all->by_task);
	g_ptr_array_unref(all->tracks);
	g_free(all);
}

static struct track *get_track(op_activities *all, uint32_t pid, uint32_t tid)
{
	uint64_t task = (uint64_t)pid << 32 | tid;
	struct track *track = g_hash_table_lookup(all->by_task, &task);

	if (track)
		return track;
	track = g_new(struct track, 1);
	*track = (struct track){
		.task = task,
		.pid = pid,
		.tid = tid,
		.entries = g_array_new(false, false, sizeof(struct entry)),
		.open = g_array_new(false, false, sizeof(uint32_t)),
		.next_of_tid = g_hash_table_lookup(all->by_tid, GUINT_TO_POINTER(tid)),
	};
	g_ptr_array_add(all->tracks, track);
	g_hash_table_insert(all->by_task, &track->task, track);
	g_hash_table_insert(all->by_tid, GUINT_TO_POINTER(tid), track);
	return track;
}

static struct entry *entry_at(const struct track *track, uint32_t index)
{
	return &g_array_index(track->entries, struct entry, index);
}

static void append_entry(struct track *track, struct op_phase_sums *phase, uint32_t match)
{
	const GArray *open = track->open;
	struct entry entry = {
		.start = track->time,
		.end = track->time,
		.phase = phase,
		.parent = open->len ? g_array_index(open, uint32_t, open->len - 1) : NO_PARENT,
		.match = match,
		.is_echo = track->is_echo,
	};

	g_array_append_val(track->entries, entry);
}

static void begin(struct track *track, struct op_phase_sums *phase)
{
	uint32_t index = track->entries->len;

	if (track->open->len == OP_MAX_NESTING)
		g_array_remove_index(track->open, 0);
	append_entry(track, phase, OP_SPAN_ONLY_BEGIN);
	g_array_append_val(track->open, index);
}

/* A thread's activities nest, so those inside are left unmatched. Scripts' may overlap. */
static void end(struct track *track, struct op_phase_sums *phase)
{
	for (guint i = track->open->len; i--;) {
		struct entry *entry = entry_at(track, g_array_index(track->open, uint32_t, i));

		if (entry->phase != phase)
			continue;
		entry->end = track->time;
		entry->match = OP_SPAN_MATCHED;
		g_array_remove_range(track->open, i, track->tid ? track->open->len - i : 1);
		return;
	}
	append_entry(track, phase, OP_SPAN_ONLY_END);
}

static void give_up_open(struct track *track)
{
	g_array_set_size(track->open, 0);
}

static size_t breaks_of(const op_activities *all, uint32_t pid)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(all->breaks, GUINT_TO_POINTER(pid)));
}

/* Late, since visiting every track at each break would take quadratic time. */
static void apply_breaks(const op_activities *all, struct track *track)
{
	if (!g_hash_table_size(all->breaks))
		return;

	uint64_t breaks = breaks_of(all, 0) + breaks_of(all, track->pid);

	if (breaks != track->breaks)
		give_up_open(track);
	track->breaks = breaks;
}

static void add_bracket(op_activities *all, const struct op_mark *mark)
{
	struct op_phase_sums *phase = op_phase_set_get(all->phases, mark->name);
	struct track *track = get_track(all, mark->pid, mark->tid);

	apply_breaks(all, track);
	track->time = MAX(track->time, mark->time);
	track->is_echo = mark->is_echo;
	if (phase)
		(mark->kind == OP_MARK_BEGIN ? begin : end)(track, phase);
}

static void give_up_all_open(op_activities *all, const struct op_mark *mark)
{
	if (mark->tid)
		give_up_open(get_track(all, mark->pid, mark->tid));
	else
		g_hash_table_insert(all->breaks, GUINT_TO_POINTER(mark->pid),
				    GSIZE_TO_POINTER(breaks_of(all, mark->pid) + 1));
}

/* A cut ends a segment, and its echo hands what was open to the next. */
static void add_cut(op_activities *all, const struct op_mark *mark)
{
	if (mark->is_echo)
		all->joined = mark->time;
	for (guint i = 0; i < all->tracks->len; i++) {
		struct track *track = all->tracks->pdata[i];

		apply_breaks(all, track);
		for (guint j = 0; j < track->open->len; j++) {
			struct entry *entry =
				entry_at(track, g_array_index(track->open, uint32_t, j));

			entry->is_echo = false;
			if (mark->is_echo)
				continue;
			entry->end = MAX(track->time, mark->time);
			entry->match = OP_SPAN_MATCHED;
			entry->goes_on = true;
		}
		if (!mark->is_echo)
			give_up_open(track);
	}
}

void op_activities_add(op_activities *all, const struct op_mark *mark)
{
	if (mark->kind == OP_MARK_BEGIN || mark->kind == OP_MARK_END)
		add_bracket(all, mark);
	else if (mark->kind == OP_MARK_LOSS || mark->kind == OP_MARK_RESET)
		give_up_all_open(all, mark);
	else if (mark->kind == OP_MARK_CUT && all->nr_cuts++ < 2)
		add_cut(all, mark);
}

/* In the chain of parents from @index. Overlapping activities make long chains of ended ones. */
static uint32_t first_lasting(const struct track *track, uint32_t index, uint64_t until)
{
	while (index != NO_PARENT && entry_at(track, index)->end < until)
		index = entry_at(track, index)->outlasted_by;
	return index;
}

/* Until now a parent might have proved unmatched. Leaving those out keeps the chains short. */
static void shorten_chains(void *task, void *value, void *unused)
{
	const struct track *track = value;

	for (guint i = 0; i < track->entries->len; i++) {
		struct entry *entry = entry_at(track, i);
		uint32_t parent = entry->parent;

		if (parent != NO_PARENT && entry_at(track, parent)->match != OP_SPAN_MATCHED)
			parent = entry_at(track, parent)->parent;
		entry->parent = first_lasting(track, parent, entry->start);
		entry->outlasted_by = first_lasting(track, entry->parent, entry->end + 1);
	}
}

void op_activities_end_source(op_activities *all)
{
	g_hash_table_foreach(all->by_task, shorten_chains, NULL);
	g_hash_table_remove_all(all->by_task);
}

static uint32_t last_started(const struct track *track, uint64_t time)
{
	uint32_t low = 0, high = track->entries->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (entry_at(track, middle)->start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? low - 1 : NO_PARENT;
}

static unsigned int add_once(struct op_phase_sums **phases, unsigned int nr_phases,
			     struct op_phase_sums *phase)
{
	for (unsigned int i = 0; i < nr_phases; i++)
		if (phases[i] == phase)
			return nr_phases;
	if (nr_phases < OP_MAX_PHASES_AT_ONCE)
		phases[nr_phases++] = phase;
	return nr_phases;
}

/* Whatever is open at @time was open, too, when the last activity before then started. */
static unsigned int add_open(const struct track *track, uint64_t time,
			     struct op_phase_sums **phases, unsigned int nr_phases)
{
	for (uint32_t i = first_lasting(track, last_started(track, time), time); i != NO_PARENT;) {
		const struct entry *entry = entry_at(track, i);

		if (entry->match == OP_SPAN_MATCHED)
			nr_phases = add_once(phases, nr_phases, entry->phase);
		i = first_lasting(track, entry->parent, time);
	}
	return nr_phases;
}

unsigned int op_activities_at(const op_activities *all, uint32_t pid, uint32_t tid, uint64_t time,
			      struct op_phase_sums *phases[OP_MAX_PHASES_AT_ONCE])
{
	const uint32_t tids[] = { 0, tid };
	unsigned int nr_phases = 0;

	for (unsigned int i = 0; i < (tid ? 2 : 1); i++)
		for (const struct track *track =
			     g_hash_table_lookup(all->by_tid, GUINT_TO_POINTER(tids[i]));
		     track; track = track->next_of_tid)
			if (!pid || !track->pid || track->pid == pid)
				nr_phases = add_open(track, time, phases, nr_phases);
	return nr_phases;
}

static uint64_t fresh_time(const struct track *track, const struct entry *entry, uint64_t joined)
{
	uint64_t from = MAX(entry->start, joined);

	for (uint32_t i = entry->parent; i != NO_PARENT;
	     i = first_lasting(track, entry_at(track, i)->parent, from))
		if (entry_at(track, i)->phase == entry->phase)
			from = MAX(from, entry_at(track, i)->end);
	return entry->end - MIN(from, entry->end);
}

static struct op_span span_of(const op_activities *all, const struct track *track,
			      const struct entry *entry)
{
	return (struct op_span){
		.phase = entry->phase,
		.pid = track->pid,
		.tid = track->tid,
		.start = entry->start,
		.end = entry->end,
		.match = entry->match,
		.is_echo = entry->is_echo,
		.goes_on = entry->goes_on,
		.fresh_ns = fresh_time(track, entry, all->joined),
	};
}

void op_activities_for_each(const op_activities *all,
			    void (*visit)(void *context, const struct op_span *span), void *context)
{
	for (guint i = 0; i < all->tracks->len; i++) {
		const struct track *track = all->tracks->pdata[i];

		for (guint j = 0; j < track->entries->len; j++) {
			struct op_span span = span_of(all, track, entry_at(track, j));

			if (entry_at(track, j)->match != DROPPED)
				visit(context, &span);
		}
	}
}

void op_activities_keep(op_activities *all,
			bool (*keeps)(void *context, const struct op_span *span), void *context)
{
	for (guint i = 0; i < all->tracks->len; i++) {
		struct track *track = all->tracks->pdata[i];

		for (guint j = 0; j < track->entries->len; j++) {
			struct op_span span = span_of(all, track, entry_at(track, j));

			if (!keeps(context, &span))
				entry_at(track, j)->match = DROPPED;
		}
		shorten_chains(NULL, track, NULL);
	}
}
