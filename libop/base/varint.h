/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Variable-length integers and strings: appending them, and reading them within bounds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define OP_MAX_NAME_LENGTH 16384

/* A bad read yields 0 or "" and sets @failed for good, so that one check can cover many reads. */
struct op_cursor {
	const uint8_t *next, *end;
	bool failed;
};

static inline void op_put_byte(GString *out, uint8_t byte)
{
	g_string_append_c(out, (char)byte);
}

static inline void op_put_varint(GString *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		op_put_byte(out, value | 0x80);
	op_put_byte(out, value);
}

/* Short when @value is near @base, on either side. Any pair works: the difference wraps. */
static inline void op_put_delta(GString *out, uint64_t value, uint64_t base)
{
	uint64_t difference = value - base;

	op_put_varint(out, (difference << 1) ^ -(difference >> 63));
}

/* An overlong name ends in an ellipsis, so that it cannot pass for another. */
static inline void op_put_name(GString *out, const char *name)
{
	if (strlen(name) > OP_MAX_NAME_LENGTH) {
		g_string_append_len(out, name, OP_MAX_NAME_LENGTH - strlen("..."));
		name = "...";
	}
	g_string_append(out, name);
	op_put_byte(out, 0);
}

static inline uint64_t op_cursor_fail(struct op_cursor *in)
{
	in->failed = true;
	in->next = in->end;
	return 0;
}

static inline size_t op_cursor_left(const struct op_cursor *in)
{
	return in->end - in->next;
}

/* Whether everything was read, and read well. */
static inline bool op_cursors_done(const struct op_cursor *in, size_t nr_cursors)
{
	for (size_t i = 0; i < nr_cursors; i++)
		if (in[i].failed || op_cursor_left(&in[i]))
			return false;
	return true;
}

static inline uint8_t op_get_byte(struct op_cursor *in)
{
	return G_LIKELY(in->next < in->end) ? *in->next++ : op_cursor_fail(in);
}

static inline uint64_t op_get_varint(struct op_cursor *in)
{
	uint64_t value = op_get_byte(in);

	if (G_LIKELY(value < 0x80))
		return value;
	value &= 0x7f;
	for (unsigned int shift = 7; shift < 64; shift += 7) {
		uint64_t byte = op_get_byte(in);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return op_cursor_fail(in);
}

static inline uint64_t op_get_at_most(struct op_cursor *in, uint64_t limit)
{
	uint64_t value = op_get_varint(in);

	return G_LIKELY(value <= limit) ? value : op_cursor_fail(in);
}

static inline uint32_t op_get_u32(struct op_cursor *in)
{
	return op_get_at_most(in, UINT32_MAX);
}

static inline uint64_t op_get_delta(struct op_cursor *in, uint64_t base)
{
	uint64_t folded = op_get_varint(in);

	return base + ((folded >> 1) ^ -(folded & 1));
}

/* Points into the cursor's buffer. */
static inline const char *op_get_name(struct op_cursor *in)
{
	const uint8_t *name = in->next;
	const uint8_t *nul = memchr(name, 0, MIN(op_cursor_left(in), OP_MAX_NAME_LENGTH + 1));

	if (!nul) {
		op_cursor_fail(in);
		return "";
	}
	in->next = nul + 1;
	return (const char *)name;
}
