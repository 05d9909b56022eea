/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts hits into buckets, each of which becomes a row of the table. */
#pragma once

#include "libop/profile.h"

/* An image has a bucket of its own, since the intervals of its functions do not add up. */
struct bucket_key {
	const struct op_binary *application; /* NULL for all applications */
	const struct op_binary *binary;	     /* NULL for all of an application */
	const struct op_function *function;  /* NULL for all of an image */
};

struct bucket {
	struct bucket_key key;
	unsigned int nr_tallies; /* columns can appear with any run, so tallies grow */
	struct op_tally *tallies;
	GHashTable *parts; /* buckets without keys, by struct op_part; or NULL */
};

#define NR_RECENT_BUCKETS 4093

struct buckets {
	GHashTable *set;
	struct bucket
		*recent[NR_RECENT_BUCKETS]; /* by hash: spares most hits a search of the set */
	const struct op_visitor *observer;  /* also sees each hit, unless NULL */
	bool functions;
	bool by_application;	   /* some hit was filed under another image than its own */
	bool has_dependent_images; /* some hit fell outside its task's executable */
};

void buckets_init(struct buckets *buckets, bool functions);
void buckets_clear(struct buckets *buckets);

void buckets_add(struct buckets *buckets, const struct op_hit *hit);
