// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/feed.h"

#include "libop/model/waits.h"
#include "opcontrol/engine/driver/engine.h"
#include "opcontrol/engine/perf/engine.h"
#include "opcontrol/engine/waits/waits.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#define OPEN_ATTEMPTS 3

/* Every event takes a descriptor on every CPU, and with --pid in every thread. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static struct engine *open_engine(const struct engine_job *job, const struct costs *costs,
				  struct queue *queue, GError **error)
{
	if (job->engine == ENGINE_PERF || op_wait_events(&job->plan->events))
		return perf_engine_open(job, costs, queue, error);

	g_autoptr(GError) failure = NULL;
	struct engine *driver = driver_engine_open(job, queue, &failure);

	if (driver)
		return driver;
	if (job->engine == ENGINE_DRIVER) {
		op_fail(error, failure->code, "%s%s use --engine=perf", failure->message,
			strchr(failure->message, ';') ? ", or" : ";");
		return NULL;
	}
	return perf_engine_open(job, costs, queue, error);
}

/* The kernel refuses an event on a CPU that has just gone offline, as if it had no such counter. */
static struct engine *open_on_settled_cpus(struct feed *self, GError **error)
{
	for (int attempt = 1;; attempt++) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(GArray) before = op_online_cpus();
		struct engine *engine = open_engine(self->job, &self->costs, self->queue, &failure);
		g_autoptr(GArray) after = op_online_cpus();

		if (engine)
			return engine;
		if (after->len == before->len || attempt == OPEN_ATTEMPTS) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
}

static bool check_waits(const struct engine_job *job, GError **error)
{
	if (job->counts_only)
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "waits cannot be counted without samples; record " OP_OFF_CPU
			       " with opcontrol or operf");
	if (job->engine == ENGINE_DRIVER)
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "the driver cannot record " OP_OFF_CPU "; use --engine=perf");
	return true;
}

bool feed_open(struct feed *self, const struct engine_job *job, GError **error)
{
	bool has_waits = op_wait_events(&job->plan->events);

	if (has_waits && !check_waits(job, error))
		return false;
	raise_descriptor_limit();
	self->job = job;
	costs_measure(&self->costs, job);
	self->start = op_now();
	watch_guard_init(&self->guard, &job->plan->events, job_starts_at_exec(job));
	self->queue = queue_new();
	self->engine = open_on_settled_cpus(self, error);
	if (!self->engine || !has_waits)
		return self->engine;
	self->switches = switches_open(job, self->engine->max_callers, self->queue, error);
	return self->switches;
}

void feed_close(struct feed *self)
{
	if (self->engine) {
		feed_stop(self);
		self->engine->ops->close(self->engine);
	}
	g_clear_pointer(&self->switches, switches_close);
	g_clear_pointer(&self->waits, waits_free);
	g_clear_pointer(&self->queue, queue_free);
	cpu_audit_clear(&self->cpus);
	absent_cpus_clear(&self->absent);
	census_clear(&self->census);
}

void feed_forget_slices(struct feed *self)
{
	const struct op_event_list *events = &self->job->plan->events;

	slice_audit_init(&self->slices, self->job->plan->nr_turns > 1, self->job->interval_ns);
	self->slices.budget = self->job->interval_ns ? 0 : self->job->budget;
	self->slices.interrupting =
		op_events_of_kind(events, OP_EVENT_HARDWARE) | op_clock_events(events);
	self->slices.uncontended = op_events_of_kind(events, OP_EVENT_SOFTWARE) |
				   op_events_of_kind(events, OP_EVENT_TRACEPOINT);
	for (unsigned int i = 0; !target_is_cpus(self->job->target) && i < events->length; i++)
		if (op_event_is_relentless(&events->at[i]) && events->at[i].kernel &&
		    events->at[i].user && !events->at[i].nr_core_types)
			self->slices.relentless |= OP_BIT(i);
	own_work_begin(&self->own, self->job, self->engine);
	absent_cpus_begin(&self->absent, self->engine->cpus);
}

bool feed_start(struct feed *self, GError **error)
{
	if (!job_starts_at_exec(self->job))
		self->start = op_now();
	self->charged_ns = op_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	feed_forget_slices(self);
	census_begin(&self->census, self->job->target);
	if (self->job->target->kind == TARGET_SYSTEM)
		cpu_audit_begin(&self->cpus, op_online_cpus);
	self->running = self->engine->ops->start(self->engine, error);
	if (!self->running || !self->switches)
		return self->running;
	g_clear_pointer(&self->waits, waits_free);
	self->waits = waits_new(&self->job->plan->events, self->job->budget,
				self->costs.software_sample.typical);
	return switches_start(self->switches, error);
}

void feed_stop(struct feed *self)
{
	if (self->running && self->switches) {
		waits_end(self->waits, op_now());
		switches_stop(self->switches);
	}
	if (self->running)
		self->engine->ops->stop(self->engine);
	self->running = false;
	queue_remove_producers(self->queue);
}

void feed_flush(struct feed *self)
{
	if (!self->running)
		return;
	if (self->switches)
		waits_settle(self->waits, op_now());
	self->engine->ops->flush(self->engine);
	if (self->switches)
		switches_flush(self->switches);
}

static void add_any(GPtrArray *records, struct op_record *note)
{
	if (note)
		g_ptr_array_add(records, note);
}

/* What rounding leaves of a count goes into the next. */
static void scale_counts(struct feed *self, struct op_slice *slice)
{
	op_for_each_bit(index, slice->active) {
		double scale = self->job->plan->events.at[index].scale;
		double scaled =
			(double)slice->readings[index].count * scale + self->unscaled[index];

		if (!scale)
			continue;
		slice->readings[index].count = (uint64_t)scaled;
		self->unscaled[index] = scaled - floor(scaled);
	}
}

/* Prices it, if it is a slice, and applies its events' scales. */
static void examine(struct feed *self, struct op_record *record, GPtrArray *notes)
{
	double scale = record->type == OP_RECORD_SAMPLE
			       ? self->job->plan->events.at[record->sample.event].scale
			       : 0;

	if (scale)
		record->sample.period = MAX(llround((double)record->sample.period * scale), 1);
	if (record->type != OP_RECORD_SLICE) {
		add_any(notes, watch_guard_check(&self->guard, record));
		add_any(notes, census_add(&self->census, record));
		return;
	}
	record->slice->gauges.recorder_ns = self->cpu_ns - self->charged_ns;
	self->charged_ns = self->cpu_ns;
	costs_price(&self->costs, record->slice);
	slice_audit_add(&self->slices, record->slice);
	own_work_add(&self->own, record->slice);
	scale_counts(self, record->slice);
	add_any(notes, cpu_audit_add(&self->cpus, record->slice, op_now()));
}

GPtrArray *feed_take(struct feed *self)
{
	GPtrArray *records = queue_pop(self->queue);

	if (self->waits)
		records = waits_pair(self->waits, records);
	self->cpu_ns = op_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	for (unsigned int i = 0, length = records->len; i < length; i++)
		examine(self, records->pdata[i], records);
	/* A session may be read at any time. */
	if (!self->job->counts_only)
		own_work_report(&self->own, false, records);
	return records;
}

void feed_report(struct feed *self, GPtrArray *records)
{
	slice_audit_report(&self->slices, records);
	own_work_report(&self->own, !self->running || self->job->counts_only, records);
	if (!self->cpus.told)
		add_any(records, absent_cpus_check(&self->absent));
	if (!self->running)
		add_any(records, census_end(&self->census));
}

void feed_end_segment(struct feed *self, GPtrArray *records)
{
	own_work_report(&self->own, true, records);
	feed_forget_slices(self);
}
