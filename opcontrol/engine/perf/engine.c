// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/engine.h"

#include "libop/events/perf.h"
#include "libop/model/core_types.h"
#include "opcontrol/engine/perf/fence.h"
#include "opcontrol/engine/perf/pacer.h"
#include "opcontrol/engine/perf/sampler.h"
#include "opcontrol/host/snapshot.h"

#include <unistd.h>

#define LARGEST_RING ((size_t)1 << 20)
#define ATTACH_ATTEMPTS 20
#define STEADY_GROUPS 3

struct perf_engine {
	struct engine engine;
	const struct engine_job *job;
	struct queue *queue;
	GPtrArray *pacers; /* one for each lane */
	struct lane_setup setup;
	bool screened;	     /* from the start */
	struct fence *fence; /* if CPUs were left out */
};

static void free_pacer(void *data)
{
	struct pacer *pacer = data;

	g_clear_pointer(&pacer->lane, perf_lane_free);
	g_clear_pointer(&pacer->lookout, lookout_free);
	g_clear_pointer(&pacer->doze, doze_free);
	g_ptr_array_unref(pacer->records);
	g_cond_clear(&pacer->changed);
	g_mutex_clear(&pacer->lock);
	g_free(pacer);
}

static struct pacer *add_pacer(struct perf_engine *self, int cpu)
{
	struct pacer *pacer = g_new0(struct pacer, 1);

	pacer->setup = &self->setup;
	pacer->queue = self->queue;
	pacer->cpu = cpu;
	pacer->records = g_ptr_array_new_with_free_func(g_free);
	g_mutex_init(&pacer->lock);
	g_cond_init(&pacer->changed);
	g_ptr_array_add(self->pacers, pacer);
	return pacer;
}

static struct pacer *add_lane(struct perf_engine *self, uint32_t number, int cpu)
{
	struct pacer *pacer = add_pacer(self, cpu);

	pacer->lane = perf_lane_new(&self->setup, number, pacer->records);
	return pacer;
}

static void close_lanes(struct perf_engine *self)
{
	g_ptr_array_set_size(self->pacers, 0);
	g_clear_pointer(&self->fence, fence_free);
}

/* A doze lengthens a turn, which an explicit interval forbids; and ocount needs its clocks whole.
 */
static bool may_doze(const struct engine_job *job)
{
	return job->plan->nr_turns == 1 ||
	       !(job->interval_ns || (job->counts_only && op_clock_events(&job->plan->events)));
}

static bool open_system(struct perf_engine *self, const GArray *cpus, GError **error)
{
	for (unsigned int i = 0; i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);

		if (!perf_lane_add_site(add_lane(self, cpu, cpu)->lane, -1, cpu, error))
			return false;
	}
	for (unsigned int i = 0; may_doze(self->job) && i < self->pacers->len; i++) {
		struct pacer *pacer = self->pacers->pdata[i];

		pacer->doze = doze_new(pacer->cpu);
	}
	return true;
}

/* Each core type gets a lane, as lanes are scaled apart: one type says nothing about another. */
static uint32_t lane_number(const struct engine_job *job, pid_t thread, int cpu)
{
	uint32_t type = op_core_type_of(&job->plan->events, cpu);

	if (job->split == SPLIT_BY_THREAD)
		return type << LANE_THREAD_BITS | (uint32_t)thread;
	return job->split == SPLIT_BY_CPU ? (uint32_t)cpu : type;
}

/* Steady groups are read, as is one in each pool; others are also stopped and started. */
static unsigned int calls_per_site(const struct op_plan *plan)
{
	uint32_t watchpoints = op_events_of_kind(&plan->events, OP_EVENT_WATCH);

	return STEADY_GROUPS + 4 * plan->nr_pools + 3 * __builtin_popcount(watchpoints);
}

static bool open_threads(struct perf_engine *self, const GArray *cpus, const GArray *threads,
			 GError **error)
{
	g_autoptr(GHashTable) lanes = g_hash_table_new(NULL, NULL);

	self->engine.calls_per_slice = cpus->len * threads->len * calls_per_site(self->job->plan);
	for (unsigned int i = 0; i < cpus->len; i++) {
		for (unsigned int j = 0; j < threads->len; j++) {
			int cpu = g_array_index(cpus, int, i);
			pid_t thread = g_array_index(threads, pid_t, j);
			uint32_t number = lane_number(self->job, thread, cpu);
			struct perf_lane *lane =
				g_hash_table_lookup(lanes, GUINT_TO_POINTER(number));

			if (!lane) {
				lane = add_lane(self, number, ANY_CPU)->lane;
				g_hash_table_insert(lanes, GUINT_TO_POINTER(number), lane);
			}
			if (!perf_lane_add_site(lane, thread, cpu, error))
				return false;
		}
	}
	return true;
}

/*
 * A task trades its events for a child's like copies when one runs after the other, and a group
 * that was traded takes no more members. An event that is not inherited keeps the two unlike.
 */
static GArray *anchor_events(const GArray *threads)
{
	GArray *anchors = g_array_new(false, false, sizeof(int));

	g_array_set_clear_func(anchors, (GDestroyNotify)op_close);
	for (unsigned int i = 0; i < threads->len; i++) {
		struct perf_event_attr attr = op_perf_dummy_attr();
		int fd = op_perf_open(&attr, g_array_index(threads, pid_t, i), ANY_CPU, -1);

		g_array_append_val(anchors, fd);
	}
	return anchors;
}

static bool open_inherited(struct perf_engine *self, GArray *cpus, const GArray *threads,
			   GError **error)
{
	G_GNUC_UNUSED g_autoptr(GArray) anchors = anchor_events(threads);
	g_autoptr(GArray) usable =
		g_array_index(cpus, int, 0) == ANY_CPU ? NULL : fence_cpus(threads, cpus);

	if (!usable)
		return open_threads(self, cpus, threads, error);
	g_array_unref(self->setup.cpus);
	self->setup.cpus = g_array_ref(usable);
	self->fence = fence_new(self->job, threads, perf_site_follows_children(self->job), error);
	return self->fence && open_threads(self, usable, threads, error);
}

/* One lane for all CPUs, as for a command: its tasks may only visit a CPU for a turn or two. */
static bool open_cgroup(struct perf_engine *self, const GArray *cpus, GError **error)
{
	g_autoptr(GArray) anyone = g_array_new(false, false, sizeof(pid_t));

	return open_threads(self, cpus, g_array_append_vals(anyone, &(pid_t){ -1 }, 1), error);
}

/* Each only once, though a list may name both a process and its parent. */
static GArray *find_threads(const struct engine_job *job)
{
	const GArray *tasks = job->target->ids;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *threads = g_array_new(false, false, sizeof(pid_t));

	for (unsigned int i = 0; i < tasks->len; i++) {
		g_autoptr(GArray) own = snapshot_threads(g_array_index(tasks, pid_t, i));

		for (unsigned int j = 0; j < own->len; j++)
			if (g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(own, pid_t, j))))
				g_array_append_val(threads, g_array_index(own, pid_t, j));
	}
	return threads;
}

static bool has_others(const GArray *threads, const GArray *known)
{
	g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < known->len; i++)
		g_hash_table_add(set, GINT_TO_POINTER(g_array_index(known, pid_t, i)));
	for (unsigned int i = 0; i < threads->len; i++)
		if (!g_hash_table_contains(set, GINT_TO_POINTER(g_array_index(threads, pid_t, i))))
			return true;
	return false;
}

/*
 * A thread born while events are being opened inherits all, some or none of them, and one that
 * exits makes an open fail. Either way the only cure is to begin again.
 */
static bool open_process(struct perf_engine *self, GArray *cpus, GError **error)
{
	for (int attempt = 1;; attempt++) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(GArray) before = find_threads(self->job);

		if (!before->len)
			g_array_append_vals(before, self->job->target->ids->data, 1);

		bool opened = open_inherited(self, cpus, before, &failure);
		g_autoptr(GArray) after = find_threads(self->job);

		if (opened && !has_others(after, before))
			return true;
		if (opened && attempt == ATTACH_ATTEMPTS) {
			struct pacer *pacer = self->pacers->pdata[0];

			g_ptr_array_add(
				pacer->records,
				op_record_lack(
					"threads kept starting while opmux attached, and some may be missing; start the program under opcontrol instead"));
			return true;
		}
		if (!opened &&
		    (attempt == ATTACH_ATTEMPTS || !after->len || !has_others(before, after))) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		close_lanes(self);
	}
}

/* If so, a task needs its events only once instead of on each CPU, and a switch costs far less. */
static bool any_cpu_will_do(const struct engine_job *job)
{
	const struct op_event_list *events = &job->plan->events;

	if (perf_site_needs_rings(job) || job->split == SPLIT_BY_CPU)
		return false;
	for (unsigned int i = 0; i < events->length; i++)
		if (events->at[i].cpus || events->at[i].nr_core_types)
			return false;
	return true;
}

/* Inherited events would take descriptors for each thread on each CPU. */
static bool open_crowd(struct perf_engine *self)
{
	if (self->job->target->kind != TARGET_PROCESSES || !perf_lane_can_screen(self->job))
		return false;

	g_autoptr(GArray) threads = find_threads(self->job);

	if (threads->len < CROWD)
		return false;

	struct pacer *pacer = add_pacer(self, ANY_CPU);

	pacer->lane = perf_lane_new_screened(&self->setup, pacer->records, NULL);
	if (!pacer->lane) {
		close_lanes(self);
		return false;
	}
	self->engine.calls_per_slice = self->setup.cpus->len * calls_per_site(self->job->plan);
	return true;
}

static bool open_tasks(struct perf_engine *self, GArray *cpus, GError **error)
{
	const struct engine_job *job = self->job;
	g_autoptr(GArray) any = g_array_new(false, false, sizeof(int));
	GArray *sites =
		any_cpu_will_do(job) ? g_array_append_vals(any, &(int){ ANY_CPU }, 1) : cpus;

	g_clear_pointer(&self->setup.cpus, g_array_unref);
	self->setup.cpus = op_online_cpus();
	self->screened = open_crowd(self);
	if (self->screened)
		return true;
	if (job->target->kind == TARGET_THREADS)
		return open_inherited(self, sites, job->target->ids, error);
	if (!open_process(self, sites, error))
		return false;
	if (!perf_site_needs_rings(job) && job->split != SPLIT_BY_THREAD)
		((struct pacer *)self->pacers->pdata[0])->lookout = lookout_new(job, cpus);
	return true;
}

static bool open_lanes(struct perf_engine *self, GArray *cpus, GError **error)
{
	const struct target *target = self->job->target;
	bool on_cpus = target_is_cpus(target);
	bool opened;

	if (target->kind == TARGET_CGROUP)
		opened = open_cgroup(self, cpus, error);
	else if (on_cpus)
		opened = open_system(self, target->ids ?: cpus, error);
	else
		opened = open_tasks(self, cpus, error);
	if (!opened)
		return false;
	if (self->screened)
		self->engine.cpus = g_array_ref(self->setup.cpus);
	else if (on_cpus ? !target->ids : !any_cpu_will_do(self->job))
		self->engine.cpus = g_array_ref(cpus);
	return true;
}

static bool open_with_rings_that_fit(struct perf_engine *self, GArray *cpus, GError **error)
{
	size_t largest = LARGEST_RING * perf_lane_ring_scale(self->job);

	for (self->setup.ring_size = largest;; self->setup.ring_size /= 2) {
		g_autoptr(GError) failure = NULL;

		if (open_lanes(self, cpus, &failure))
			return true;
		close_lanes(self);
		if (failure->code != OP_ERROR_BUSY ||
		    self->setup.ring_size == (size_t)getpagesize()) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
}

/* A task's events can wait on an offline CPU. They cost there too, so not where SMT is off. */
static GArray *cpus_to_come(const struct engine_job *job)
{
	g_autofree char *smt = op_read_text("/sys/devices/system/cpu/smt/control");
	g_autofree char *present = op_read_text("/sys/devices/system/cpu/present");

	if (target_is_cpus(job->target) || job->split == SPLIT_BY_CPU || !present ||
	    (smt && g_str_has_suffix(smt, "off")))
		return op_online_cpus();
	return op_parse_cpu_list(present);
}

static bool open_on_most_cpus(struct perf_engine *self, GError **error)
{
	g_autoptr(GArray) most = cpus_to_come(self->job);
	g_autoptr(GArray) online = op_online_cpus();

	return (most->len > online->len && open_with_rings_that_fit(self, most, NULL)) ||
	       open_with_rings_that_fit(self, online, error);
}

static void check_fence(struct perf_engine *self)
{
	struct pacer *first = self->pacers->pdata[0];
	uint64_t seen_ns = 0;

	for (unsigned int i = 0; i < self->pacers->len; i++)
		seen_ns += perf_lane_total_ns(((struct pacer *)self->pacers->pdata[i])->lane);

	struct op_record *note = fence_check(self->fence, seen_ns);

	if (!note)
		return;
	g_ptr_array_add(first->records, note);
	queue_push(self->queue, first->producer, first->records, op_now());
}

static void stop_pacers(struct perf_engine *self)
{
	for (unsigned int i = 0; i < self->pacers->len; i++)
		pacer_request_stop(self->pacers->pdata[i]);
	for (unsigned int i = 0; i < self->pacers->len; i++)
		pacer_await_stop(self->pacers->pdata[i]);
}

static void stop(struct engine *engine)
{
	struct perf_engine *self = (struct perf_engine *)engine;

	if (self->fence)
		fence_switch(self->fence, false);
	stop_pacers(self);
	if (self->fence)
		check_fence(self);
}

static void note_overruled_counts(struct perf_engine *self, GPtrArray *records)
{
	op_for_each_bit(event, self->setup.quota.overruled) {
		g_autofree char *text = g_strdup_printf(
			"its count was raised to %" G_GUINT64_FORMAT
			", as the kernel would throttle it; raise kernel.perf_event_max_sample_rate to sample faster",
			self->setup.quota.counts[event]);

		g_ptr_array_add(records, op_record_note(0, OP_BIT(event), text));
	}
}

/* The trackers already run, so a thread is either found or its birth is reported. */
static bool start_lane(struct perf_engine *self, struct pacer *pacer, GError **error)
{
	if (!perf_lane_start(pacer->lane, error))
		return false;
	if (self->screened) {
		g_autoptr(GArray) threads = find_threads(self->job);

		perf_lane_admit(pacer->lane, threads);
	}
	return pacer_start(pacer, error);
}

static bool start(struct engine *engine, GError **error)
{
	struct perf_engine *self = (struct perf_engine *)engine;

	note_overruled_counts(self, ((struct pacer *)self->pacers->pdata[0])->records);
	for (unsigned int i = 0; i < self->pacers->len; i++) {
		struct pacer *pacer = self->pacers->pdata[i];

		if (!start_lane(self, pacer, error)) {
			perf_lane_end_slice(pacer->lane, LANE_STOP, 0);
			g_ptr_array_set_size(pacer->records, 0);
			stop_pacers(self);
			return false;
		}
	}
	if (self->fence)
		fence_switch(self->fence, true);
	return true;
}

static void flush_until(struct perf_engine *self, uint64_t time)
{
	for (unsigned int i = 0; i < self->pacers->len; i++)
		pacer_request_flush(self->pacers->pdata[i], time);
	for (unsigned int i = 0; i < self->pacers->len; i++)
		pacer_await_flush(self->pacers->pdata[i]);
}

/* The first round ends the slices; the second takes every lane's horizon past them all. */
static void flush(struct engine *engine)
{
	flush_until((struct perf_engine *)engine, op_now());
	flush_until((struct perf_engine *)engine, op_now());
}

static void close_engine(struct engine *engine)
{
	struct perf_engine *self = (struct perf_engine *)engine;

	close_lanes(self);
	g_ptr_array_unref(self->pacers);
	g_clear_pointer(&self->setup.cpus, g_array_unref);
	g_clear_pointer(&engine->cpus, g_array_unref);
	g_free(self);
}

static const struct engine_ops perf_engine_ops = {
	.name = "perf",
	.start = start,
	.stop = stop,
	.flush = flush,
	.close = close_engine,
};

struct engine *perf_engine_open(const struct engine_job *job, const struct costs *costs,
				struct queue *queue, GError **error)
{
	struct perf_engine *self = g_new0(struct perf_engine, 1);

	self->engine.ops = &perf_engine_ops;
	self->engine.max_callers =
		(job->stack_copy_size ? OP_MAX_STACK_DEPTH : MAX(perf_sampler_max_frames(), 1)) - 1;
	self->job = self->setup.job = job;
	quota_init(&self->setup.quota, job, costs, quota_kernel_limit());
	self->queue = queue;
	self->pacers = g_ptr_array_new_with_free_func(free_pacer);
	if (open_on_most_cpus(self, error))
		return &self->engine;
	close_engine(&self->engine);
	return NULL;
}
