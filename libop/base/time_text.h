/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times as users write and read them. What is written here can be read back. */
#pragma once

#include "libop/base/error.h"
#include "libop/base/stretch.h"

#define OP_NS_PER_MINUTE (60 * OP_NS_PER_S)
#define OP_NS_PER_HOUR (60 * OP_NS_PER_MINUTE)
#define OP_NS_PER_DAY (24 * OP_NS_PER_HOUR)

struct op_moment {
	enum op_moment_kind {
		OP_MOMENT_OPEN,	  /* left out */
		OP_MOMENT_OFFSET, /* since the start of the profile */
		OP_MOMENT_CLOCK,  /* since a local midnight, by the clock on the wall */
		OP_MOMENT_DATE,	  /* since 1970, by that clock */
		OP_MOMENT_AGO,	  /* before now */
	} kind;
	uint64_t ns;
};

/* One value of time:. */
struct op_time_range {
	const char *text; /* interned */
	struct op_moment from, to;
};

/* "1.5" is in seconds; otherwise "200ms" or "1h30m". */
bool op_parse_duration(const char *text, uint64_t *ns);
bool op_parse_time_range(const char *text, struct op_time_range *range, GError **error);

/* In the largest unit that divides it: "200ms". */
char *op_format_step(uint64_t ns);

/* "FROM-TO" in seconds since @origin, with as many decimals as a multiple of @step_ns can need. */
char *op_format_offsets(struct op_stretch stretch, uint64_t origin, uint64_t step_ns);

/* Local times, in the @format of g_date_time_format(). */
#define OP_CLOCK_FORMAT "%H:%M:%S"
#define OP_DATE_FORMAT "%Y-%m-%dT" OP_CLOCK_FORMAT
#define OP_ISO_FORMAT OP_DATE_FORMAT ".%f%:z"
char *op_format_time(uint64_t time, const char *format);

/* The same with milliseconds at the end. */
char *op_format_fine_time(uint64_t time, const char *format);

/* The first few of an array of @stretches, each as "time:FROM-TO (DATE-DATE)". */
char *op_format_stretches(const GArray *stretches, uint64_t origin);
