/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks perf events for samples, and turns one lane's samples into records. */
#pragma once

#include "opcontrol/engine/engine.h"
#include "opcontrol/engine/perf/gear.h"
#include "opcontrol/engine/perf/ledger.h"
#include "opcontrol/engine/perf/quota.h"

/*
 * When several events on one software event or tracepoint sample together, some kernels stamp all
 * the samples with the first one's id. So the n-th such twin gets the n-th ring of its gear.
 */
struct cpu_rings {
	int cpu;
	uint64_t used_ns; /* by the lane's tasks, since that was last asked */
	struct perf_ring tasks, samples[OP_MAX_EVENTS], fine[OP_MAX_EVENTS];
	GArray *clocks;	       /* descriptors of the CPU's own, once the sieve has wanted them */
	struct ledger *ledger; /* if the lane is screened */

	bool parked;		   /* a whole CPU on which the target has yet to run */
	unsigned int quiet_slices; /* since the last sign of the target */
	bool due;		   /* its sites take part in the end of this slice */
	uint32_t unshifted;	   /* the events whose gear or period they have yet to change */
};

/* What the samples of one descriptor mean. */
struct sample_source {
	uint64_t id;
	int event;
	/* A debug register changes its event. It is drained between any two changes. */
	int earlier_event;
	uint64_t aimed_at;
	uint32_t cpu;
	bool fine; /* the event's second gear */
	bool has_period, has_chain, has_cgroup;

	uint32_t group;	    /* of a leader: the events of its group */
	uint32_t throttled; /* the events that its throttle has stopped */
	bool unthrottled;   /* was its last change */
	uint64_t changed_at, charged_until;
	uint64_t shortest_stretch_ns; /* from an unthrottle to the next throttle */
};

/* The kernel announces a loss only with the next record that fits, but a read tells at once. */
struct loss_tally {
	uint64_t announced, read, reported;
};

/* An event's samples in the open slice. */
struct harvest {
	uint64_t fine_taken;
	GPtrArray *coarse, *fine; /* the records of each gear, if it has two */
};

struct perf_sampler {
	const struct engine_job *job;
	const struct quota *quota;
	uint32_t lane, random;
	bool screened;	 /* the events are whole CPUs', but the target is certain tasks */
	GPtrArray *news; /* of anyone's tasks, for the sieve */
	uint32_t tuned;	 /* the counters whose period follows their rate */
	struct tuner tuners[OP_MAX_EVENTS];
	uint64_t periods[OP_MAX_EVENTS];
	uint32_t twins[OP_MAX_EVENTS];	   /* each event among them */
	uint32_t overflows[OP_MAX_EVENTS]; /* in the open slice */
	uint32_t expected;		   /* the events that were on since the last drain */
	unsigned int draining;		   /* the number of the ring */
	bool draining_fine;
	double fullest; /* the largest part of a ring that a drain has found filled, lately */
	uint64_t idle_address;	 /* of the idle task's last sample of a clock */
	unsigned int idle_moves; /* how often that has changed */
	struct loss_tally lost_samples, lost_tasks;
	GHashTable *sources;
	GPtrArray *records;

	struct sample_source *leader; /* of the group that is being opened */
	GPtrArray *throttled_sources;
	struct {
		uint64_t stopped_ns, sampling_ns;
	} throttles[OP_MAX_EVENTS]; /* in the open slice, by the wall clock */

	uint32_t geared, fine; /* the events with two gears, and those whose fine one is on */
	uint32_t stuck;	       /* those that lack the fine one somewhere */
	uint64_t births;       /* in the open slice */
	uint32_t sieved;       /* the clocks whose fine gear is each CPU's own clock */
	bool sieving;
	struct sieve sieve;
	struct gears gears[OP_MAX_EVENTS];
	struct harvest harvests[OP_MAX_EVENTS];
	struct thinner thinners[OP_MAX_EVENTS];
};

void perf_sampler_init(struct perf_sampler *sampler, const struct engine_job *job,
		       const struct quota *quota, uint32_t lane, bool screened, GPtrArray *records);
void perf_sampler_clear(struct perf_sampler *sampler);

/* Of a stack: the kernel refuses an event that asks for more. */
unsigned int perf_sampler_max_frames(void);

/* Sets the sampling fields of @attr for the event of @source, and what follows from them there. */
void perf_sampler_prepare(struct perf_sampler *sampler, struct perf_event_attr *attr,
			  struct sample_source *source);

struct perf_ring *perf_sampler_ring(const struct perf_sampler *sampler, struct cpu_rings *rings,
				    const struct sample_source *source);

/* Add a group's members right after the one that @leads it. Returns a copy of @source. */
struct sample_source *perf_sampler_add(struct perf_sampler *sampler, int fd, bool leads,
				       const struct sample_source *source, GError **error);

/*
 * Drains the lane's struct cpu_rings, and marks those in use. Drops the samples of all but the
 * @expected events: a task that missed a switch took them.
 */
void perf_sampler_drain(struct perf_sampler *sampler, GPtrArray *all, uint32_t expected);

/*
 * Delivers what was drained, given @slice's counts, and sets its overflows. Returns the events
 * whose fine gear or period must now be set, to what the sampler says.
 */
uint32_t perf_sampler_end_slice(struct perf_sampler *sampler, struct op_slice *slice);

/* Runs the CPUs' own clocks if the lane is @on and the sieve wants them. @rings has the lane's
 * struct cpu_rings. */
void perf_sampler_shift_clocks(struct perf_sampler *sampler, GPtrArray *rings, bool on);

/* throttle.c: the kernel stops an event that samples too fast, yet lets its running time go on. */

/* Ignores all but throttle and unthrottle records. */
perf_ring_reader perf_throttle_read;

/*
 * Takes the throttled time out of @slice's running times. Switching an event ends its throttle;
 * those in @staying remain on.
 */
void perf_throttle_apply(struct perf_sampler *sampler, struct op_slice *slice, uint32_t staying);
