/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looks through a run's slices for what makes its figures less sure. */
#pragma once

#include "libop/model/record.h"

struct slice_audit {
	uint64_t longest_ns; /* that a slice may take */
	uint64_t total_ns, overrun_ns;
	/* The caller sets these four. */
	uint32_t budget;       /* if turns follow one */
	uint32_t uncontended;  /* events that nobody can take a counter from */
	uint32_t interrupting; /* those that can earn a throttle */
	uint32_t relentless;   /* those that happen whenever the lane's clock runs */
	struct {
		uint64_t turns, starved_turns;
		uint64_t ns, starved_ns, dead_ns;
	} events[OP_MAX_EVENTS];
	uint32_t throttled;

	bool told_overrun;
	uint32_t told_throttled, told_starved, told_dead;
};

void slice_audit_init(struct slice_audit *self, bool rotates, uint64_t interval_ns);
void slice_audit_add(struct slice_audit *self, const struct op_slice *slice);

/* Appends a note to @records for each finding that has not had one yet. */
void slice_audit_report(struct slice_audit *self, GPtrArray *records);

/*
 * Notices a CPU that is online but missing from a system-wide run. The perf engine never measures
 * one that came online after the start, and the driver may fail to.
 */
struct cpu_audit {
	GArray *(*online_cpus)(void);
	GHashTable *silent; /* CPUs that were online at @since, and have given no slice after it */
	uint64_t since;
	bool told;
};

struct op_record *cpu_audit_note(unsigned int cpu);

/* For each run. @self is zeroed, or has served an earlier one. */
void cpu_audit_begin(struct cpu_audit *self, GArray *(*online_cpus)(void));
void cpu_audit_clear(struct cpu_audit *self);

/* Returns a note, at most once in a run, or NULL. It does nothing before cpu_audit_begin(). */
struct op_record *cpu_audit_add(struct cpu_audit *self, const struct op_slice *slice, uint64_t now);
