// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/waits/switches.h"

#include "libop/model/core_types.h"
#include "libop/model/waits.h"
#include "opcontrol/engine/ring.h"
#include "opcontrol/engine/stack_copy.h"
#include "opcontrol/engine/tracker.h"
#include "opcontrol/engine/waits/wakeups.h"
#include "opcontrol/host/snapshot.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define RING_SIZE ((size_t)2 << 20)
#define COPYING_RING_SIZE ((size_t)32 << 20)
#define ALL_RINGS_SIZE ((size_t)256 << 20)

/* Rings are drained sooner once one has been this full. */
#define BUSY_FILL 0.1
#define PAUSE_US 10000
#define BUSY_PAUSE_US 1000

/* It begins a sample, and ends any other record. */
struct stamp {
	uint32_t pid, tid;
	uint64_t time;
};

struct sample_record {
	struct perf_event_header header;
	uint64_t address;
	struct stamp stamp;
	uint64_t length, chain[]; /* then, if asked for, a copy of the stack and the cgroup */
};

struct cpu_switches {
	struct switches *all;
	int cpu;
	struct perf_ring ring;
	struct op_record *leaving; /* a sample; the next record says why its task left */
};

struct switches {
	const struct engine_job *job;
	struct queue *queue;
	struct perf_event_attr attr;
	GArray *cpus, *fds, *threads;
	struct wakeups *wakeups; /* or NULL */

	GThread *thread;
	GMutex lock; /* for the rings and all below */
	GCond stopped;
	bool running, told_of_wakeups;
	unsigned int producer;
	GPtrArray *records;
};

static struct op_raw_sample sample_on(const struct cpu_switches *cpu, const struct stamp *stamp)
{
	const struct engine_job *job = cpu->all->job;

	return (struct op_raw_sample){
		.lane = target_is_whole_cpus(job->target)
				? (uint32_t)cpu->cpu
				: op_core_type_of(&job->plan->events, cpu->cpu),
		.event = SWITCH_IN,
		.cpu = cpu->cpu,
		.pid = stamp->pid,
		.tid = stamp->tid,
	};
}

/* Every wait ends in the scheduler, so it is charged to where the program entered the kernel. */
static void read_sample(struct cpu_switches *cpu, const struct sample_record *record)
{
	struct op_raw_sample sample = sample_on(cpu, &record->stamp);
	uint64_t frames[OP_MAX_STACK_DEPTH], context = 0;

	sample.frames = frames;
	for (uint64_t i = 0; i < record->length && sample.depth < OP_MAX_STACK_DEPTH; i++) {
		if (record->chain[i] >= PERF_CONTEXT_MAX)
			context = record->chain[i];
		else if (context == PERF_CONTEXT_USER)
			frames[sample.depth++] = record->chain[i];
	}
	if (cpu->all->job->stack_copy_size)
		stack_copy_read(record->chain + record->length, &sample.user);
	if (!sample.depth) {
		frames[sample.depth++] = sample.user.registers.ip ?: record->address;
		sample.kernel_depth = !sample.user.registers.ip;
	}
	if (cpu->all->attr.sample_type & PERF_SAMPLE_CGROUP)
		sample.cgroup =
			((const uint64_t *)record)[record->header.size / sizeof(uint64_t) - 1];
	g_free(cpu->leaving);
	cpu->leaving = op_record_sample(record->stamp.time, &sample);
}

static void read_switch(struct cpu_switches *cpu, uint16_t misc, const struct stamp *stamp)
{
	g_autofree struct op_record *leaving = g_steal_pointer(&cpu->leaving);
	struct op_raw_sample arrival = sample_on(cpu, stamp);

	/* The idle task, another namespace's, or one that has been reaped. */
	if ((int32_t)stamp->tid <= 0)
		return;
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		g_ptr_array_add(cpu->all->records, op_record_sample(stamp->time, &arrival));
	} else if (leaving && leaving->sample.tid == stamp->tid) {
		leaving->time = stamp->time;
		leaving->sample.event = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
						? SWITCH_PREEMPTED
						: SWITCH_BLOCKED;
		g_ptr_array_add(cpu->all->records, g_steal_pointer(&leaving));
	}
}

static void read_record(void *context, const struct perf_event_header *header)
{
	struct cpu_switches *cpu = context;
	const void *record = header;
	const struct stamp *stamp = (const struct stamp *)(record + header->size) - 1;

	if (header->type == PERF_RECORD_SAMPLE)
		read_sample(cpu, record);
	else if (header->type == PERF_RECORD_SWITCH || header->type == PERF_RECORD_SWITCH_CPU_WIDE)
		read_switch(cpu, header->misc, stamp);
	else if (header->type == PERF_RECORD_LOST)
		g_ptr_array_add(cpu->all->records,
				op_record_sample(stamp->time,
						 &(struct op_raw_sample){ .event = SWITCH_LOST }));
}

static void add_wakeup(void *context, uint32_t tid, uint64_t time)
{
	const struct op_raw_sample wakeup = { .event = SWITCH_WOKEN, .tid = tid };

	g_ptr_array_add(((struct switches *)context)->records, op_record_sample(time, &wakeup));
}

static void tell_of_wakeups(struct switches *self, const char *text)
{
	uint32_t events = op_events_named(&self->job->plan->events, OP_CPU_WAIT);

	if (events && !self->told_of_wakeups)
		g_ptr_array_add(self->records, op_record_note(0, events, text));
	self->told_of_wakeups = true;
}

/* With the lock held. Returns how full the fullest ring was. */
static double drain(struct switches *self)
{
	uint64_t horizon = op_now();
	double fill = 0;

	for (unsigned int i = 0; i < self->cpus->len; i++) {
		struct cpu_switches *cpu = &g_array_index(self->cpus, struct cpu_switches, i);

		perf_ring_mark(&cpu->ring);
		fill = MAX(fill, perf_ring_fill(&cpu->ring));
		perf_ring_drain_to_mark(&cpu->ring, read_record, cpu);
	}
	if (self->wakeups && wakeups_drain(self->wakeups))
		tell_of_wakeups(
			self,
			"some wake-ups were lost, so the time after them counts as " OP_OFF_CPU
			"; lighten the load");
	queue_push(self->queue, self->producer, self->records, horizon);
	return fill;
}

static void *keep_draining(void *data)
{
	struct switches *self = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

	while (self->running) {
		int64_t pause = drain(self) > BUSY_FILL ? BUSY_PAUSE_US : PAUSE_US;

		g_cond_wait_until(&self->stopped, &self->lock, g_get_monotonic_time() + pause);
	}
	return NULL;
}

/* Events that sample the same hit all get the chain that the first of them asked for. */
static bool shares_chains(const struct engine_job *job)
{
	const struct op_event_list *events = &job->plan->events;

	op_for_each_bit(event, op_events_of_kind(events, OP_EVENT_SOFTWARE))
		if (events->at[event].config == PERF_COUNT_SW_CONTEXT_SWITCHES)
			return job->stack_depth;
	return false;
}

static struct perf_event_attr attr_for(const struct engine_job *job, unsigned int max_callers)
{
	g_autofree char *text = op_read_text("/proc/sys/kernel/perf_event_max_stack");
	uint64_t max_frames;

	if (!text || !op_parse_u64(text, &max_frames))
		max_frames = PERF_MAX_STACK_DEPTH;

	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = MIN(MIN(job->stack_depth, max_callers) + 1, max_frames),
		.exclude_callchain_kernel = !shares_chains(job),
		.context_switch = true,
		.sample_id_all = true,
		.disabled = true,
		.enable_on_exec = job_starts_at_exec(job),
		.inherit = !target_is_cpus(job->target),
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};

	if (target_is_cpus(job->target) && tracker_knows_cgroups())
		attr.sample_type |= PERF_SAMPLE_CGROUP;
	stack_copy_request(&attr, job->stack_copy_size);
	return attr;
}

/* Or -1 alone, for everyone. Each only once, though two of the processes may be related. */
static GArray *threads_of(const struct target *target)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *threads = g_array_new(false, false, sizeof(pid_t));

	if (target_is_cpus(target))
		return g_array_append_vals(threads, &(pid_t){ -1 }, 1);
	for (unsigned int i = 0; i < target_nr_ids(target); i++) {
		g_autoptr(GArray) own = snapshot_threads(target_id(target, i));

		for (unsigned int j = 0; j < own->len; j++)
			if (g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(own, pid_t, j))))
				g_array_append_val(threads, g_array_index(own, pid_t, j));
	}
	return threads;
}

static bool open_cpu(struct switches *self, struct cpu_switches *cpu, GError **error)
{
	const struct target *target = self->job->target;

	for (unsigned int i = 0; i < self->threads->len; i++) {
		pid_t thread = g_array_index(self->threads, pid_t, i);
		int fd = target->kind == TARGET_CGROUP
				 ? op_perf_open_cgroup(&self->attr, target->cgroup_fd, cpu->cpu, -1)
				 : op_perf_open(&self->attr, thread, cpu->cpu, -1);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return op_perf_fail(error, OP_OFF_CPU, &self->attr, thread);
		g_array_append_val(self->fds, fd);
		if (!perf_ring_attach(&cpu->ring, fd, error))
			return false;
	}
	return true;
}

static bool open_cpus(struct switches *self, const GArray *numbers, size_t size, GError **error)
{
	g_array_set_size(self->cpus, 0);
	g_array_set_size(self->fds, 0);
	g_array_set_size(self->cpus, numbers->len);
	for (unsigned int i = 0; i < numbers->len; i++) {
		struct cpu_switches *cpu = &g_array_index(self->cpus, struct cpu_switches, i);

		cpu->all = self;
		cpu->cpu = g_array_index(numbers, int, i);
		cpu->ring.size = size;
		if (!open_cpu(self, cpu, error))
			return false;
	}
	return true;
}

static bool open_with_rings_that_fit(struct switches *self, GError **error)
{
	g_autoptr(GArray) numbers = op_online_cpus();
	size_t size = self->job->stack_copy_size ? COPYING_RING_SIZE : RING_SIZE;
	size_t least = MAX((size_t)getpagesize(), (size_t)2 * self->job->stack_copy_size);

	while (size * numbers->len > ALL_RINGS_SIZE && size / 2 >= least)
		size /= 2;
	for (;; size /= 2) {
		g_autoptr(GError) failure = NULL;

		if (open_cpus(self, numbers, size, &failure))
			return true;
		if (failure->code != OP_ERROR_BUSY || size / 2 < least) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
}

static void clear_cpu(void *data)
{
	struct cpu_switches *cpu = data;

	perf_ring_close(&cpu->ring);
	g_free(cpu->leaving);
}

struct switches *switches_open(const struct engine_job *job, unsigned int max_callers,
			       struct queue *queue, GError **error)
{
	struct switches *self = g_new0(struct switches, 1);

	self->job = job;
	self->queue = queue;
	self->attr = attr_for(job, max_callers);
	self->threads = threads_of(job->target);
	self->records = g_ptr_array_new_with_free_func(g_free);
	self->cpus = g_array_new(false, true, sizeof(struct cpu_switches));
	self->fds = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(self->cpus, clear_cpu);
	g_array_set_clear_func(self->fds, (GDestroyNotify)op_close);
	g_mutex_init(&self->lock);
	g_cond_init(&self->stopped);
	if (open_with_rings_that_fit(self, error))
		self->wakeups = wakeups_open(job->plan->woken, add_wakeup, self);
	else
		g_clear_pointer(&self, switches_close);
	return self;
}

void switches_close(struct switches *self)
{
	g_clear_pointer(&self->wakeups, wakeups_close);
	g_array_unref(self->cpus);
	g_array_unref(self->fds);
	g_array_unref(self->threads);
	g_ptr_array_unref(self->records);
	g_cond_clear(&self->stopped);
	g_mutex_clear(&self->lock);
	g_free(self);
}

static void switch_events(const struct switches *self, bool on)
{
	for (unsigned int i = 0; i < self->fds->len; i++)
		ioctl(g_array_index(self->fds, int, i),
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* A thread that is blocked already may never be heard of. /proc tells where, but no callers. */
static void add_if_blocked(struct switches *self, pid_t pid, pid_t tid)
{
	uint64_t time = op_now();
	g_autofree char *text = op_read_text("/proc/%d/task/%d/syscall", pid, tid);
	const char *last = text ? strrchr(text, ' ') : NULL;
	uint64_t address = last ? g_ascii_strtoull(last, NULL, 16) : 0;
	struct op_raw_sample sample = sample_on(&g_array_index(self->cpus, struct cpu_switches, 0),
						&(struct stamp){ pid, tid, time });

	sample.event = SWITCH_BLOCKED;
	sample.frames = &address;
	sample.depth = 1;
	if (address)
		g_ptr_array_add(self->records, op_record_sample(time, &sample));
}

static void add_blocked_threads(struct switches *self)
{
	const struct target *target = self->job->target;

	for (unsigned int i = 0; i < target_nr_ids(target); i++) {
		g_autoptr(GArray) threads = snapshot_threads(target_id(target, i));

		for (unsigned int j = 0; j < threads->len; j++)
			add_if_blocked(self, target_id(target, i),
				       g_array_index(threads, pid_t, j));
	}
}

bool switches_start(struct switches *self, GError **error)
{
	self->producer = queue_add_producer(self->queue);
	self->told_of_wakeups = false;
	if (self->wakeups)
		wakeups_switch(self->wakeups, true);
	else
		tell_of_wakeups(
			self,
			"it has only the time after preemption, and that after a wake-up counts as " OP_OFF_CPU
			"; run as root, outside any container, to tell them apart");
	if (!job_starts_at_exec(self->job))
		switch_events(self, true);
	if (self->job->target->kind == TARGET_PROCESSES)
		add_blocked_threads(self);
	self->running = true;
	self->thread = g_thread_try_new("switches", keep_draining, self, error);
	return self->thread;
}

void switches_flush(struct switches *self)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

	drain(self);
}

void switches_stop(struct switches *self)
{
	switch_events(self, false);
	if (self->wakeups)
		wakeups_switch(self->wakeups, false);
	g_mutex_lock(&self->lock);
	self->running = false;
	g_cond_signal(&self->stopped);
	g_mutex_unlock(&self->lock);
	if (self->thread)
		g_thread_join(g_steal_pointer(&self->thread));
	switches_flush(self);
}
