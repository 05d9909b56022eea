/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts hits into buckets, each of which becomes a row of the table. */
#pragma once

#include "libop/base/pair_index.h"
#include "opreport/model/tallies.h"

/* An image has a bucket of its own, since the intervals of its functions do not add up. */
struct bucket_key {
	const struct op_binary *application; /* NULL for all applications */
	const struct op_binary *binary;	     /* NULL for all of an application */
	const struct op_function *function;  /* NULL for all of an image */
};

struct bucket {
	struct bucket_key key;
	struct tallies tallies;
	GArray *trails;	   /* of struct op_trail, by column; NULL until a sample is scaled */
	GHashTable *parts; /* buckets without keys, by struct op_part; or NULL */
};

struct buckets {
	GPtrArray *all;
	struct op_pair_index index;	   /* of their keys */
	const struct op_visitor *observer; /* also sees each hit, unless NULL */
	bool functions;
	bool by_application;	   /* some hit was filed under another image than its own */
	bool has_dependent_images; /* some hit fell outside its task's executable */
};

void buckets_init(struct buckets *buckets, bool functions);
void buckets_clear(struct buckets *buckets);

/* Where in @all the bucket with @key is, or will be. */
uint32_t buckets_number(struct buckets *buckets, struct bucket_key key);

void buckets_add(struct buckets *buckets, const struct op_hit *hit);
