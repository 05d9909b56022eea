/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notices a CPU that is online but missing from a system-wide run. The perf engine never measures
 * one that came online after the start, and the driver may fail to.
 */
#pragma once

#include "libop/model/record.h"

struct cpu_audit {
	GArray *(*online_cpus)(void);
	GHashTable *silent; /* CPUs that were online at @since, and have given no slice after it */
	uint64_t since;
	bool told;
};

/* For each run. @self is zeroed, or has served an earlier one. */
void cpu_audit_begin(struct cpu_audit *self, GArray *(*online_cpus)(void));
void cpu_audit_clear(struct cpu_audit *self);

/* Returns a note, at most once in a run, or NULL. It does nothing before cpu_audit_begin(). */
struct op_record *cpu_audit_add(struct cpu_audit *self, const struct op_slice *slice, uint64_t now);
