/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files under stats/ count. Safe in any context. */
#ifndef OP_STATS_H
#define OP_STATS_H

#include <linux/atomic.h>
#include <linux/percpu.h>

enum op_stat {
	OP_SAMPLE_RECEIVED,
	OP_SAMPLE_LOST_OVERFLOW,
	OP_SAMPLE_LOST_NESTED,
	OP_SAMPLE_LOST_NO_MM,
	OP_SAMPLE_INVALID_EIP,
	OP_BACKTRACE_ABORTED,
	OP_SLICE_MERGED,
	OP_SLICE_OVERRUN,
	OP_THROTTLED,
	OP_NO_COUNTER,
	OP_SWITCHES,
	OP_NR_STATS,
};

struct op_stats {
	atomic_long_t at[OP_NR_STATS];
};

DECLARE_PER_CPU(struct op_stats, op_stats);

static inline void op_stat_inc(unsigned int cpu, enum op_stat stat)
{
	atomic_long_inc(&per_cpu(op_stats, cpu).at[stat]);
}

static inline u64 op_stat_read(unsigned int cpu, enum op_stat stat)
{
	return atomic_long_read(&per_cpu(op_stats, cpu).at[stat]);
}

#endif
