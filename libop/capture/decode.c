// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/decode.h"

#define SLOT_NIBBLES 2
#define VALUE_NIBBLES 16

static GArray *new_signals(void)
{
	return g_array_new(false, false, sizeof(struct op_signal));
}

static struct op_signal damaged(double time)
{
	return (struct op_signal){ .time = time,
				   .kind = OPMARK_KIND_LOSS,
				   .flaw = OP_FLAW_DAMAGED };
}

static struct op_signal from_slot(double time, unsigned int slot, uint64_t value)
{
	unsigned int kind = slot / OPMARK_NR_STREAMS;

	if (kind > OPMARK_KIND_LOSS || (kind == OPMARK_KIND_EVENT && value > OPMARK_EVENT_MASK))
		return damaged(time);
	return (struct op_signal){ time, value, kind, slot % OPMARK_NR_STREAMS, OP_FLAW_NONE };
}

GArray *op_decode_bus(const GArray *writes, uint64_t window)
{
	GArray *signals = new_signals();

	for (unsigned int i = 0; i < writes->len; i++) {
		const struct op_write *write = &g_array_index(writes, struct op_write, i);
		uint64_t offset = write->address - window;
		struct op_signal signal;

		if (offset >= OPMARK_BUS_WINDOW)
			continue;
		signal = offset % 8 ? damaged(write->time)
				    : from_slot(write->time, offset / 8, write->value);
		g_array_append_val(signals, signal);
	}
	return signals;
}

/* A frame takes its place among the signals as it starts, and is damaged until proven whole. */
struct frame {
	enum {
		FRAME_NONE,
		FRAME_OPEN,
		FRAME_HEADLESS
	} state;
	unsigned int place, nr_nibbles;
	uint8_t slot, check;
	uint64_t value;
};

static void start_frame(struct frame *frame, bool headless, double time, GArray *signals)
{
	struct op_signal signal = damaged(time);

	*frame = (struct frame){ .state = headless ? FRAME_HEADLESS : FRAME_OPEN,
				 .place = signals->len };
	g_array_append_val(signals, signal);
}

static void add_nibble(struct frame *frame, unsigned int nibble, double time, GArray *signals)
{
	struct op_signal *signal = op_signal_at(signals, frame->place);

	if (frame->nr_nibbles < SLOT_NIBBLES)
		frame->slot = frame->slot << 4 | nibble;
	else if (frame->nr_nibbles < SLOT_NIBBLES + VALUE_NIBBLES)
		frame->value = frame->value << 4 | nibble;
	else
		frame->check = frame->check << 4 | nibble;
	if (++frame->nr_nibbles < OPMARK_FRAME_NIBBLES)
		return;
	if (frame->state == FRAME_OPEN &&
	    frame->check == opmark_frame_check(frame->slot, frame->value))
		*signal = from_slot(signal->time, frame->slot, frame->value);
	/* A sync's time in the run is the middle of its sending. */
	if (signal->kind == OPMARK_KIND_SYNC)
		signal->time = (signal->time + time) / 2;
	frame->state = FRAME_NONE;
}

GArray *op_decode_output(const GArray *writes, uint16_t port)
{
	struct frame frames[OPMARK_NR_CHANNELS + 1] = { 0 }; /* the last can only be damaged */
	GArray *signals = new_signals();

	for (unsigned int i = 0; i < writes->len; i++) {
		const struct op_write *write = &g_array_index(writes, struct op_write, i);
		unsigned int byte = MIN(write->value, UINT8_MAX);

		if (write->address != port)
			continue;
		if (byte >= OPMARK_FRAME_START) {
			start_frame(&frames[byte & 0xf], false, write->time, signals);
			continue;
		}
		if (frames[byte >> 4].state == FRAME_NONE)
			start_frame(&frames[byte >> 4], true, write->time, signals);
		add_nibble(&frames[byte >> 4], byte & 0xf, write->time, signals);
	}
	return signals;
}

static struct op_signal from_code(double time, uint8_t code)
{
	struct op_signal signal = { .time = time, .value = code & OPMARK_DIRECT_MASK };

	if (code >= OPMARK_DIRECT_SYNC) {
		signal.kind = OPMARK_KIND_SYNC;
		signal.value = code & OPMARK_DIRECT_SYNC_MASK;
	} else if (code >= OPMARK_DIRECT_BEGIN) {
		signal.kind = code >= OPMARK_DIRECT_END ? OPMARK_KIND_END : OPMARK_KIND_BEGIN;
	} else {
		signal.kind = OPMARK_KIND_EVENT;
		signal.stream = code >> OPMARK_DIRECT_STREAM_SHIFT;
	}
	return signal;
}

/* outb_p() writes to a port, and then sends what is left in AL: 0, or the same byte again. */
static bool is_delay(const struct op_write *write, const struct op_write *previous)
{
	return write->address == OP_DELAY_PORT && previous->address != OP_DELAY_PORT &&
	       previous->address <= UINT16_MAX &&
	       (!write->value || write->value == previous->value);
}

GArray *op_decode_direct(const GArray *writes, uint16_t port)
{
	GArray *signals = new_signals();

	for (unsigned int i = 0; i < writes->len; i++) {
		const struct op_write *write = &g_array_index(writes, struct op_write, i);
		struct op_signal signal;

		if (write->address != port)
			continue;
		signal = from_code(write->time, write->value);
		if (write->value > UINT8_MAX || (i && is_delay(write, write - 1)))
			signal.flaw = OP_FLAW_FOREIGN;
		g_array_append_val(signals, signal);
	}
	return signals;
}
