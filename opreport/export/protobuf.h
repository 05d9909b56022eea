/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appends fields in the wire format of Protocol Buffers. */
#pragma once

#include "libop/base/varint.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

static inline void protobuf_put_number(GString *out, unsigned int field, uint64_t value)
{
	op_put_varint(out, field << 3 | WIRE_VARINT);
	op_put_varint(out, value);
}

static inline void protobuf_put_bytes(GString *out, unsigned int field, const char *bytes,
				      size_t size)
{
	op_put_varint(out, field << 3 | WIRE_BYTES);
	op_put_varint(out, size);
	g_string_append_len(out, bytes, (gssize)size);
}

/* @inner is a message, or packed numbers. It is left empty, for the next. */
static inline void protobuf_move(GString *out, unsigned int field, GString *inner)
{
	protobuf_put_bytes(out, field, inner->str, inner->len);
	g_string_truncate(inner, 0);
}
