/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Undoes each hardware adapter's encoding. Every function returns a new array of op_signal. */
#pragma once

#include "libop/capture/writes.h"
#include "opmark/wire.h"

#define OP_DELAY_PORT 0x80 /* Linux writes to it to slow down its own port I/O */

enum op_flaw {
	OP_FLAW_NONE,
	OP_FLAW_DAMAGED, /* so it stands for a loss */
	OP_FLAW_FOREIGN, /* not from an adapter */
};

/* A mark as it was sent, still on the recorder's clock. */
struct op_signal {
	double time;
	uint64_t value;
	uint8_t kind, stream, flaw;
};

GArray *op_decode_bus(const GArray *writes, uint64_t window);
GArray *op_decode_output(const GArray *writes, uint16_t port);
GArray *op_decode_direct(const GArray *writes, uint16_t port);

static inline struct op_signal *op_signal_at(const GArray *signals, unsigned int i)
{
	return &g_array_index(signals, struct op_signal, i);
}
