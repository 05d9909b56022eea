// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/sum.h"

/* How long a step waits for further CPUs, if no next step shows that it is over. */
#define PATIENCE_NS (5 * OP_NS_PER_MS)

void slice_sum_begin(struct slice_sum *self, uint64_t now)
{
	slice_sum_clear(self);
	*self = (struct slice_sum){
		.open = g_array_new(false, false, sizeof(struct slice_part)),
		.last_end = now,
	};
}

void slice_sum_clear(struct slice_sum *self)
{
	g_clear_pointer(&self->open, g_array_unref);
}

static struct slice_part *open_at(const struct slice_sum *self, unsigned int index)
{
	return &g_array_index(self->open, struct slice_part, index);
}

static void emit(struct slice_sum *self, struct op_slice *slice, GPtrArray *records)
{
	slice->lane = SUM_LANE;
	slice->start = MAX(slice->start, self->last_end);
	slice->end = self->last_end = MAX(slice->end, self->last_end);
	g_ptr_array_add(records, op_record_slice(slice));
}

static void emit_present_step(struct slice_sum *self, GPtrArray *records)
{
	for (unsigned int i = self->open->len; i--;) {
		if (open_at(self, i)->step != self->step)
			continue;
		emit(self, &open_at(self, i)->slice, records);
		g_array_remove_index_fast(self->open, i);
	}
}

static void add_slice(struct op_slice *sum, const struct op_slice *part)
{
	uint64_t turns = MAX(sum->gauges.turns, part->gauges.turns);

	sum->throttled |= part->throttled;
	sum->start = MIN(sum->start, part->start);
	sum->end = MAX(sum->end, part->end);
	sum->ns += part->ns;
	for (int i = 0; i < OP_NR_GAUGES; i++)
		sum->gauges.values[i] += part->gauges.values[i];
	sum->gauges.turns = turns;
	op_for_each_bit(event, part->active) {
		sum->readings[event].count += part->readings[event].count;
		sum->readings[event].running_ns += part->readings[event].running_ns;
		sum->overflows[event] += part->overflows[event];
	}
}

static void add_part(struct slice_sum *self, const struct slice_part *part, GPtrArray *records)
{
	if ((int32_t)(part->step - self->step) > 0) {
		emit_present_step(self, records);
		self->step = part->step;
	}
	for (unsigned int i = 0; i < self->open->len; i++) {
		struct slice_part *sum = open_at(self, i);

		if (sum->slice.active != part->slice.active)
			continue;
		add_slice(&sum->slice, &part->slice);
		if (part->step == self->step)
			sum->step = part->step;
		return;
	}
	g_array_append_vals(self->open, part, 1);
}

static int compare_ends(const void *left, const void *right)
{
	const struct slice_part *a = left, *b = right;

	return OP_COMPARE(a->slice.end, b->slice.end);
}

uint64_t slice_sum_add(struct slice_sum *self, GArray *parts, uint64_t now, GPtrArray *records)
{
	uint64_t horizon = now;

	g_array_sort(parts, compare_ends);
	for (unsigned int i = 0; i < parts->len; i++)
		add_part(self, &g_array_index(parts, struct slice_part, i), records);
	g_array_set_size(parts, 0);

	for (unsigned int i = 0; i < self->open->len; i++)
		if (open_at(self, i)->step == self->step)
			horizon = MIN(horizon, open_at(self, i)->slice.end - 1);
	if (now - horizon < PATIENCE_NS)
		return horizon;
	emit_present_step(self, records);
	return now;
}

void slice_sum_flush(struct slice_sum *self, uint64_t now, GPtrArray *records)
{
	emit_present_step(self, records);
	for (unsigned int i = 0; i < self->open->len; i++)
		emit(self, &open_at(self, i)->slice, records);
	g_array_set_size(self->open, 0);
	emit(self, &(struct op_slice){ .end = now }, records);
}
