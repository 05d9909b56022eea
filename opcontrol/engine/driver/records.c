// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/records.h"

static bool find_event(const struct op_plan *plan, unsigned int directory, uint32_t *event)
{
	for (*event = 0; *event < plan->events.length; ++*event)
		if (plan->placements[*event].directory == directory)
			return true;
	return false;
}

/* @room is what is left of the sample. */
static bool convert_user_stack(const struct oprofile_user_stack *in, size_t room,
			       struct op_user_stack *stack)
{
	if (room < sizeof(*in))
		return true;
	*stack = (struct op_user_stack){
		.registers = { .ip = in->ip, .sp = in->sp, .fp = in->fp, .lr = in->lr },
		.size = in->size,
		.bytes = in->bytes,
	};
	return in->size <= room - sizeof(*in);
}

static bool convert_sample(const struct op_plan *plan, const struct oprofile_sample *in,
			   struct driver_batch *batch)
{
	if (in->head.size < sizeof(*in) || !in->depth || in->depth > OP_MAX_STACK_DEPTH ||
	    in->kernel_depth > in->depth ||
	    in->head.size < sizeof(*in) + in->depth * sizeof(*in->frames) +
				    sizeof(struct oprofile_sample_tail))
		return false;

	const struct oprofile_sample_tail *tail = (const void *)&in->frames[in->depth];
	size_t rest = (const char *)in + in->head.size - (const char *)(tail + 1);
	struct op_raw_sample sample = {
		.lane = batch->parts ? SUM_LANE : in->head.cpu,
		.cpu = in->head.cpu,
		.pid = in->pid,
		.tid = in->tid,
		.period = in->period,
		.cgroup = tail->cgroup,
		.depth = in->depth,
		.kernel_depth = in->kernel_depth,
		.frames = (uint64_t *)in->frames,
	};

	if (!find_event(plan, in->event, &sample.event) ||
	    !convert_user_stack((const void *)(tail + 1), rest, &sample.user))
		return false;
	g_ptr_array_add(batch->records, op_record_sample(in->head.time, &sample));
	return true;
}

G_STATIC_ASSERT(OP_NR_PACES <= OPROFILE_MAX_PACES);

static void convert_paces(const struct op_plan *plan, const struct oprofile_paces *in,
			  struct op_gauges *gauges)
{
	op_for_each_bit(pace, plan->paced) {
		gauges->paces[pace] = in->all[pace];
		gauges->set_paces[pace] = in->in_set[pace];
	}
	gauges->set_ns = plan->paced ? in->set_ns : 0;
}

static bool convert_slice(const struct op_plan *plan, const struct oprofile_slice *in,
			  struct driver_batch *batch)
{
	if (in->head.size < sizeof(*in) || in->start > in->head.time)
		return false;

	size_t length = __builtin_popcount(in->active), padded = length + length % 2;
	const struct oprofile_slice_tail *tail;
	const struct oprofile_slice_end *end;

	if (in->head.size < sizeof(*in) + length * sizeof(*in->readings) + sizeof(*tail) +
				    padded * sizeof(*tail->samples) + sizeof(*end))
		return false;
	tail = (const void *)&in->readings[length];
	end = (const void *)&tail->samples[padded];

	const struct oprofile_reading *reading = in->readings;
	struct op_slice slice = {
		.lane = in->head.cpu,
		.start = in->start,
		.end = in->head.time,
		.ns = in->ns,
		.gauges.turns = end->turns,
		.gauges.switching_ns = end->switching_ns,
	};

	op_for_each_bit(directory, in->active) {
		uint32_t event;

		if (!find_event(plan, directory, &event))
			return false;
		slice.active |= OP_BIT(event);
		if (in->throttled & OP_BIT(directory))
			slice.throttled |= OP_BIT(event);
		if (end->slowed & OP_BIT(directory))
			batch->slowed |= OP_BIT(event);
		slice.readings[event] = (struct op_reading){ reading->count, reading->running_ns };
		slice.overflows[event] = tail->samples[reading - in->readings];
		reading++;
	}
	convert_paces(plan, &tail->paces, &slice.gauges);
	if (plan->nr_turns > 1)
		slice.gauges.between_sets_ns = in->ns - MIN(tail->paces.set_ns, in->ns);
	if (in->lost_samples)
		g_ptr_array_add(batch->records,
				op_record_loss(slice.end, OP_LOSS_BUFFER_FULL, in->lost_samples));
	if (batch->parts)
		g_array_append_vals(batch->parts, &(struct slice_part){ slice, end->step }, 1);
	else
		g_ptr_array_add(batch->records, op_record_slice(&slice));
	return true;
}

static bool convert(const struct op_plan *plan, const struct oprofile_record *head,
		    struct driver_batch *batch)
{
	switch (head->type) {
	case OPROFILE_RECORD_START:
		if (head->size < sizeof(struct oprofile_start))
			return false;
		g_array_append_vals(batch->starts, head, 1);
		return true;
	case OPROFILE_RECORD_SAMPLE:
		return convert_sample(plan, (const void *)head, batch);
	case OPROFILE_RECORD_SLICE:
		return convert_slice(plan, (const void *)head, batch);
	default:
		return true;
	}
}

bool driver_records_convert(const struct op_plan *plan, const void *data, size_t size,
			    struct driver_batch *batch)
{
	bool sound = true;

	batch->earliest = UINT64_MAX;
	while (size) {
		const struct oprofile_record *head = data;

		if (size < sizeof(*head) || head->size < sizeof(*head) || head->size > size ||
		    head->size % sizeof(uint64_t))
			return false;
		sound &= convert(plan, head, batch);
		batch->earliest = MIN(batch->earliest, head->time);
		data = (const char *)data + head->size;
		size -= head->size;
	}
	return sound;
}
