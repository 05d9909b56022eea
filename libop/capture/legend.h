/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The description file, which names tokens, events and their bit fields. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

typedef struct op_legend op_legend;

op_legend *op_legend_read(const char *path, GError **error);
void op_legend_free(op_legend *legend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_legend, op_legend_free)

struct op_field {
	const char *name;
	uint64_t value;
	const char *label; /* the name of that value, or NULL */
};

/* What is known of an event. @legend may be NULL, and then nothing is. */
const char *op_legend_stream_name(const op_legend *legend, unsigned int stream);
const char *op_legend_event_name(const op_legend *legend, unsigned int stream, uint64_t event);

#define OP_MAX_FIELDS 48

/* Returns how many of @fields it filled in. */
unsigned int op_legend_fields(const op_legend *legend, unsigned int stream, uint64_t event,
			      struct op_field fields[OP_MAX_FIELDS]);

struct op_token {
	uint64_t token;
	const char *name;
};

/* The activities that it names, as @count elements. */
const struct op_token *op_legend_tokens(const op_legend *legend, unsigned int *count);
