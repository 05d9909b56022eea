/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks perf events for samples, and turns one lane's samples into records. */
#pragma once

#include "opcontrol/perf_ring.h"
#include "opcontrol/recorder.h"

#define NO_EVENT (-1)

/* What the samples of one descriptor mean. */
struct sample_source {
	uint64_t id;
	int event;
	/* A debug register changes its event. It is drained between any two changes. */
	int earlier_event;
	uint64_t aimed_at;
	uint32_t cpu;
	uint64_t period;
	bool has_chain;

	uint32_t group;	    /* of a leader: the events of its group */
	uint32_t throttled; /* the events that its throttle has stopped */
	bool unthrottled;   /* was its last change */
	uint64_t changed_at, charged_until;
};

struct perf_sampler {
	const struct recording *recording;
	uint32_t lane, random;
	GHashTable *sources;
	GPtrArray *records;

	struct sample_source *leader; /* of the group that is being opened */
	GPtrArray *throttled_sources;
	struct {
		uint64_t stopped_ns, sampling_ns;
	} throttles[OP_MAX_EVENTS]; /* in the open slice, by the wall clock */

	/* Registers sample every hit, because a pending period would pass to the next event. */
	struct {
		uint64_t pending, period;
	} hits[OP_MAX_EVENTS];
};

void perf_sampler_init(struct perf_sampler *sampler, const struct recording *recording,
		       uint32_t lane, GPtrArray *records);
void perf_sampler_clear(struct perf_sampler *sampler);

/* Sets the sampling fields of @attr, and what follows from them in @source. */
void perf_sampler_prepare(struct perf_sampler *sampler, const struct op_event *event,
			  struct perf_event_attr *attr, struct sample_source *source);

/* Add a group's members right after the one that @leads it. Returns the sampler's copy of @source.
 */
struct sample_source *perf_sampler_add(struct perf_sampler *sampler, int fd, bool leads,
				       const struct sample_source *source, GError **error);

void perf_sampler_drain(struct perf_sampler *sampler, struct perf_ring *samples,
			struct perf_ring *tasks);
