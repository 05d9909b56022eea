// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/size_limit.h"

#include "libop/store/session.h"

#include <inttypes.h>
#include <string.h>

#define UNITS "KMGT"
#define UNIT_BITS 10

/* Anything smaller is more likely a number that lacks its unit. */
#define MIN_SIZE (16 << 10)

/* The power of two that "", "B", "k", "MB" or "GiB" stands for, or -1. */
static int unit_shift(const char *suffix)
{
	const char *unit = *suffix ? strchr(UNITS, g_ascii_toupper(*suffix)) : NULL;
	const char *rest = unit ? suffix + 1 : suffix;

	if (*rest && g_ascii_strcasecmp(rest, "B") && (!unit || g_ascii_strcasecmp(rest, "iB")))
		return -1;
	return unit ? UNIT_BITS * (int)(strlen(UNITS) - strlen(unit) + 1) : 0;
}

bool size_limit_parse(const char *text, uint64_t *bytes, GError **error)
{
	g_autofree char *digits = g_strndup(text, strspn(text, "0123456789"));
	int shift = unit_shift(text + strlen(digits));
	guint64 number;

	*bytes = 0;
	if (g_ascii_strcasecmp(text, NO_MAX_SIZE) == 0)
		return true;
	if (shift < 0 ||
	    !g_ascii_string_to_unsigned(digits, 10, 0, INT64_MAX >> shift, &number, NULL) ||
	    (number && number << shift < MIN_SIZE))
		return op_fail(
			error, OP_ERROR_INPUT,
			"bad --max-size '%s'; give a whole number with K, M, G or T, from 16K up, or none",
			text);
	*bytes = number << shift;
	return true;
}

char *size_limit_spell(uint64_t bytes)
{
	char unit[2] = "";

	if (!bytes)
		return g_strdup(NO_MAX_SIZE);
	for (const char *next = UNITS; *next && bytes % (1 << UNIT_BITS) == 0; next++) {
		bytes >>= UNIT_BITS;
		*unit = *next;
	}
	return g_strdup_printf("%" PRIu64 "%s", bytes, unit);
}

static uint64_t room_in_session(const struct size_limit *self)
{
	return self->max ? self->max - MIN(self->max, self->earlier + self->run_size) : UINT64_MAX;
}

static bool measure(struct size_limit *self, GError **error)
{
	uint64_t in_session = room_in_session(self),
		 on_disk = op_session_room_on_disk(self->session_fd);
	g_autofree char *max = size_limit_spell(self->max);

	self->room = MIN(in_session, on_disk);
	if (!in_session)
		return op_fail(error, OP_ERROR_FULL,
			       "the session has reached --max-size=%s; raise that to record more",
			       max);
	return on_disk || op_session_fail_full_disk(error);
}

bool size_limit_begin_run(struct size_limit *self, int session_fd, uint64_t max, GError **error)
{
	*self = (struct size_limit){
		.session_fd = session_fd,
		.max = max,
		.earlier = op_session_size(session_fd),
	};
	return measure(self, error);
}

bool size_limit_check(struct size_limit *self, uint64_t run_size, GError **error)
{
	/* Asking a network file system takes time, so only a write gives cause for it. */
	if (self->room && run_size == self->run_size)
		return true;
	self->run_size = run_size;
	return measure(self, error);
}
