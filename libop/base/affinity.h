/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPUs that the calling thread may run on. A plain cpu_set_t stops at 1,024. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#define OP_KERNEL_MAX_CPUS 8192

struct op_affinity {
	cpu_set_t sets[OP_KERNEL_MAX_CPUS / CPU_SETSIZE];
};

#define op_affinity_add(self, cpu) CPU_SET_S(cpu, sizeof(struct op_affinity), (self)->sets)
#define op_affinity_has(self, cpu) CPU_ISSET_S(cpu, sizeof(struct op_affinity), (self)->sets)

static inline bool op_affinity_get(struct op_affinity *self)
{
	return sched_getaffinity(0, sizeof(*self), self->sets) == 0;
}

static inline bool op_affinity_set(const struct op_affinity *self)
{
	return sched_setaffinity(0, sizeof(*self), self->sets) == 0;
}
