// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/math64.h>

#include "stats.h"
#include "tally.h"
#include "target.h"

static void add_reading(struct op_tally *tally, unsigned int event, u64 count, u64 running_ns)
{
	tally->pending.active |= BIT(event);
	tally->pending.at[event].count += count;
	tally->pending.at[event].running_ns += running_ns;
	tally->totals[event].count += count;
	tally->totals[event].running_ns += running_ns;
}

static void add_time(struct op_tally *tally, u64 ns)
{
	tally->pending.ns += ns;
	tally->total_ns += ns;
}

static void add_sampling(struct op_tally *tally, unsigned int event,
			 const struct op_bank_reading *raw, u64 ns)
{
	if (raw->waited_ns > ns / 2)
		tally->pending.starved |= BIT(event);
	if (raw->throttled_ns)
		tally->pending.throttled |= BIT(event);
	if (raw->slowed)
		tally->pending.end.slowed |= BIT(event);
	tally->pending.samples[event] += raw->samples;
}

void op_tally_add_cpu(struct op_tally *tally, unsigned long active, unsigned long switched,
		      const struct op_bank_reading *readings, u64 ns)
{
	unsigned int event;

	for_each_set_bit(event, &active, OPROFILE_MAX_EVENTS) {
		const struct op_bank_reading *raw = &readings[event];
		u64 on_ns = switched & BIT(event) ? min(ns, raw->running_ns) :
						    ns - min(ns, raw->waited_ns);
		u64 running_ns = on_ns - min(on_ns, raw->throttled_ns);
		/* Whether a throttled clock counts on depends on the kernel; its rate does not. */
		bool by_time = raw->throttled_ns && op_plan.clocks & BIT(event);

		add_reading(tally, event, by_time ? running_ns : raw->count, running_ns);
		add_sampling(tally, event, raw, ns);
	}
	add_time(tally, ns);
}

static void add_paces(u64 *sums, const struct op_share *share)
{
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++)
		sums[pace] += share->counts[OP_PACE_INDEX(pace)];
}

/* Perf knows only how long an event was off on the whole CPU: the target bears its part of that. */
void op_tally_add_share(struct op_tally *tally, const struct op_share *share,
			const struct op_bank_reading *readings, u64 ns)
{
	unsigned int event;

	for_each_set_bit(event, &share->watched, OPROFILE_MAX_EVENTS) {
		const struct op_bank_reading *raw = &readings[event];
		u64 off_ns = min(ns, raw->waited_ns + raw->throttled_ns), running_ns = share->ns;

		if (off_ns && !(op_plan.clocks & BIT(event)))
			running_ns -= mul_u64_u64_div_u64(share->ns, off_ns, ns);
		add_reading(tally, event, share->counts[event], running_ns);
		add_sampling(tally, event, raw, ns);
	}
	add_time(tally, share->ns);
	add_paces(tally->pending.paces.all, share);
	add_paces(tally->pending.paces.in_set, share);
	tally->pending.paces.set_ns += share->ns;
}

void op_tally_add_share_of_switch(struct op_tally *tally, const struct op_share *share)
{
	unsigned int event;

	if (!share->ns)
		return;
	for_each_set_bit(event, &share->watched, OPROFILE_MAX_EVENTS)
		add_reading(tally, event, share->counts[event], share->ns);
	add_time(tally, share->ns);
	add_paces(tally->pending.paces.all, share);
}

/* Returns the size of the record. */
static size_t fill_readings(const struct op_tally *tally, struct oprofile_slice *slice)
{
	struct oprofile_slice_tail *tail = (void *)&slice->readings[hweight32(slice->active)];
	struct oprofile_slice_end *end;
	unsigned int event, length = 0;

	tail->paces = tally->pending.paces;
	for_each_set_bit(event, &tally->pending.active, OPROFILE_MAX_EVENTS) {
		slice->readings[length] = tally->pending.at[event];
		tail->samples[length++] = tally->pending.samples[event];
	}
	if (length % 2)
		tail->samples[length++] = 0;
	end = (void *)&tail->samples[length];
	*end = tally->pending.end;
	return (void *)(end + 1) - (void *)slice;
}

void op_tally_write(struct op_tally *tally, unsigned int cpu, u64 end, enum op_urgency urgency)
{
	struct oprofile_slice *slice = (void *)tally->record;
	u64 losses = op_stat_read(cpu, OP_SAMPLE_LOST_OVERFLOW) +
		     op_stat_read(cpu, OP_SAMPLE_LOST_NESTED);
	u64 switching_ns = tally->pending.end.switching_ns;

	/* The target was not here. The cost is still owed. */
	if (!tally->pending.ns && !op_target_is_system()) {
		memset(&tally->pending, 0, sizeof(tally->pending));
		tally->pending.end.switching_ns = switching_ns;
		tally->start = end;
		return;
	}
	*slice = (struct oprofile_slice) {
		.head = { .type = OPROFILE_RECORD_SLICE, .cpu = cpu, .time = end },
		.start = tally->start,
		.ns = tally->pending.ns,
		.lost_samples = losses - tally->reported_losses,
		.active = tally->pending.active,
		.throttled = tally->pending.throttled,
		.starved = tally->pending.starved,
	};
	slice->head.size = fill_readings(tally, slice);

	if (!op_buffer_write(&slice->head, urgency)) {
		op_stat_inc(cpu, OP_SLICE_MERGED);
		return;
	}
	memset(&tally->pending, 0, sizeof(tally->pending));
	tally->start = end;
	tally->reported_losses = losses;
}
