/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stacks of both sides as one tree, in which functions match as they do in a pairing. */
#pragma once

#include "opreport/compare/comparison.h"

struct frame_name {
	char *image, *symbol;
	unsigned int number; /* its place among the names */
};

struct frame_pair {
	const struct frame_name *name; /* NULL at the root */
	struct frame_pair *parent, *first_child, *next_sibling;
	unsigned int depth;
	/* In a mean run, of the event that was last weighed: */
	double own[NR_SIDES], events[NR_SIDES];
	const struct difference *finding; /* its function's, if it has a part in that */
};

typedef struct stack_pairs {
	const comparison *comparison;
	GPtrArray *names;	 /* of struct frame_name */
	GPtrArray *frames;	 /* the root, then each frame just before its callees */
	GPtrArray *of[NR_SIDES]; /* the frame of each node in a walk of that side's stacks */
	GTree *by_name;
} stack_pairs;

/* Both tables must have stacks. */
stack_pairs *stack_pairs_new(const comparison *c, enum demangling demangling);
void stack_pairs_free(stack_pairs *s);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stack_pairs, stack_pairs_free)

/* Gives every frame its figures for one @pair of columns. */
void stack_pairs_weigh(stack_pairs *s, unsigned int pair);
