/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Marks and phases, in the words that every format uses. */
#pragma once

#include "libop/capture/legend.h"
#include "libop/model/mark.h"
#include "libop/profile/phase.h"

/* Names are any bytes, and NULL where there is none. */
struct mark_words {
	const char *kind; /* "event", "begin", "end" or "loss" */
	const char *name, *stream_name;
	bool has_value; /* it is an event, or a loss of a known number of marks */
	unsigned int nr_fields;
	struct op_field fields[OP_MAX_FIELDS];
};

void mark_describe(struct mark_words *words, const struct op_mark *mark, const op_legend *legend);

/* "NAME=LABEL NAME=NUMBER ...", printable. */
char *mark_format_fields(const struct mark_words *words);

#define NR_PHASE_NUMBERS 9

struct phase_number {
	const char *key, *heading; /* no heading: text says it in a sentence */
	uint64_t value;
	bool is_duration;
	bool known; /* without a matched activity there is no typical duration */
};

/* A phase's counts and durations, in order. */
void phase_numbers(const struct op_phase *phase, struct phase_number numbers[NR_PHASE_NUMBERS]);
