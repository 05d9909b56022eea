/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The images, symbols, cgroups and comms of a run: their encoding, and where to look them up. */
#pragma once

#include "libop/base/varint.h"
#include "libop/model/run.h"

enum {
	OP_NAMES_IMAGES,
	OP_NAMES_EXTENTS,
	OP_NAMES_TEXT,
	OP_NR_NAMES_COLUMNS
};

void op_names_put_image(GString **columns, const struct op_image *image);
void op_names_put_symbol(GString **columns, const struct op_symbol *symbol);
void op_names_put_cgroup(GString *out, uint32_t number, const char *path);
void op_names_put_comms(GString *out, uint32_t number, struct op_comms comms);

struct op_names {
	GHashTable *images;
	GHashTable *cgroups; /* paths, by number */
	GHashTable *comms;   /* struct op_comms, likewise */
	GArray *symbols;
	GStringChunk *strings;
	size_t memory;
};

void op_names_init(struct op_names *names);
void op_names_clear(struct op_names *names);

/* These copy the strings. */
void op_names_add_image(struct op_names *names, const struct op_image *image);
void op_names_add_symbol(struct op_names *names, const struct op_symbol *symbol);
void op_names_add_cgroup(struct op_names *names, uint32_t number, const char *path);
void op_names_add_comms(struct op_names *names, uint32_t number, struct op_comms comms);

/* Adds a block's names, up to the first that is malformed. Sort before looking symbols up. */
bool op_names_decode(struct op_names *names, struct op_cursor *columns);
bool op_names_decode_cgroups(struct op_names *names, struct op_cursor *in);
bool op_names_decode_comms(struct op_names *names, struct op_cursor *in);
void op_names_sort(struct op_names *names);

const struct op_image *op_names_image(const struct op_names *names, uint32_t id);
const struct op_symbol *op_names_symbol(const struct op_names *names,
					const struct op_location *location);
const struct op_symbol *op_names_any_symbol(const struct op_names *names, uint32_t image);
GList *op_names_images(const struct op_names *names);
