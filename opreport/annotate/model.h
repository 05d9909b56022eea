/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an annotation is made of: the sampled addresses of each function, and their lines. */
#pragma once

#include "libop/symbols/source_lines.h"
#include "opreport/model/view.h"

/* Estimated events, as doubles by column of the table. NULL and missing columns are 0. */
typedef GArray cost;

void cost_add(cost **sum, const cost *part);
double cost_events(const cost *c, unsigned int column);
void cost_free(cost *c);

struct spot {
	uint64_t offset;
	cost *cost;
	struct op_source_line where;
};

struct hot_function {
	const struct op_function *function;
	const char *name; /* printable */
	cost *cost;
	GHashTable *spots;	    /* by offset */
	const op_binary_file *file; /* NULL if the recorded build was not found */
	struct op_source_line start;
};

typedef struct annotation {
	GHashTable *sampled;  /* every hot_function, by its op_function */
	GPtrArray *functions; /* those to annotate, hottest first */
	GPtrArray *files;
	GPtrArray *omissions; /* why things were left out: warnings, unless nothing else is left */
	op_binary_finder *finder;
	const view *view;
} annotation;

/* @lines must outlive the result. */
annotation *annotation_new(op_binary_finder *finder);
void annotation_free(annotation *a);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(annotation, annotation_free)

/* A visitor, whose context is the annotation. */
void annotation_add_hit(void *context, const struct op_hit *hit);

/* Takes the functions of @v whose binaries can be found, and looks up their lines. */
void annotation_locate(annotation *a, const view *v);
