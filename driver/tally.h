/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a lane has counted: its totals, and the slice that has not reached the buffer yet. */
#ifndef OP_TALLY_H
#define OP_TALLY_H

#include "bank.h"
#include "buffer.h"
#include "gate.h"

#define OP_MAX_SLICE_SIZE							\
	(sizeof(struct oprofile_slice) + sizeof(struct oprofile_slice_tail) +	\
	 sizeof(struct oprofile_slice_end) +					\
	 OPROFILE_MAX_EVENTS * (sizeof(struct oprofile_reading) + sizeof(u32)))

struct op_tally {
	u64 start, reported_losses;
	struct {
		u64 ns;
		unsigned long active, throttled, starved;
		struct oprofile_reading at[OPROFILE_MAX_EVENTS];
		u32 samples[OPROFILE_MAX_EVENTS];
		struct oprofile_paces paces;
		struct oprofile_slice_end end;
	} pending;
	u64 record[OP_MAX_SLICE_SIZE / sizeof(u64)];

	u64 total_ns;
	struct oprofile_reading totals[OPROFILE_MAX_EVENTS];
};

/*
 * Adds @ns of the whole CPU, in which the @active events gave @readings. Those that were @switched
 * while other tasks ran were on for only a part of it.
 */
void op_tally_add_cpu(struct op_tally *tally, unsigned long active, unsigned long switched,
		      const struct op_bank_reading *readings, u64 ns);

/* Adds the target's @share of @ns in which the whole CPU gave @readings. */
void op_tally_add_share(struct op_tally *tally, const struct op_share *share,
			const struct op_bank_reading *readings, u64 ns);

/* Adds what the target did while the sets were being switched. */
void op_tally_add_share_of_switch(struct op_tally *tally, const struct op_share *share);

/* Ends the slice at @end. If the buffer is full, it joins the next. */
void op_tally_write(struct op_tally *tally, unsigned int cpu, u64 end, enum op_urgency urgency);

#endif
