// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/buckets.h"

static void bucket_free(void *data)
{
	struct bucket *bucket = data;

	g_clear_pointer(&bucket->parts, g_hash_table_unref);
	g_clear_pointer(&bucket->trails, g_array_unref);
	tallies_clear(&bucket->tallies);
	g_free(bucket);
}

void buckets_init(struct buckets *buckets, bool functions)
{
	*buckets = (struct buckets){
		.all = g_ptr_array_new_with_free_func(bucket_free),
		.functions = functions,
	};
	op_pair_index_init(&buckets->index);
}

void buckets_clear(struct buckets *buckets)
{
	g_ptr_array_unref(buckets->all);
	op_pair_index_clear(&buckets->index);
}

/* A function implies its binary. */
uint32_t buckets_number(struct buckets *buckets, struct bucket_key key)
{
	return op_pair_number(&buckets->index, (uintptr_t)key.application,
			      (uintptr_t)key.function ?: (uintptr_t)key.binary);
}

static struct bucket *bucket_for(struct buckets *buckets, const struct bucket_key *key)
{
	uint32_t number = buckets_number(buckets, *key);

	if (number == buckets->all->len)
		g_ptr_array_add(buckets->all,
				g_memdup2(&(struct bucket){ .key = *key }, sizeof(struct bucket)));
	return buckets->all->pdata[number];
}

static struct bucket *part_of(struct bucket *whole, const struct op_part *part)
{
	if (!whole->parts)
		whole->parts = g_hash_table_new_full(NULL, NULL, NULL, bucket_free);

	struct bucket *bucket = g_hash_table_lookup(whole->parts, part);

	if (!bucket) {
		bucket = g_new0(struct bucket, 1);
		g_hash_table_insert(whole->parts, (void *)part, bucket);
	}
	return bucket;
}

static void copy_bucket(struct bucket *to, const struct bucket *from)
{
	GHashTableIter iter;
	void *part, *bucket;

	to->tallies = tallies_copy(&from->tallies);
	to->trails = from->trails ? g_array_copy(from->trails) : NULL;
	if (!from->parts)
		return;
	g_hash_table_iter_init(&iter, from->parts);
	while (g_hash_table_iter_next(&iter, &part, &bucket))
		part_of(to, part)->tallies = tallies_copy(&((struct bucket *)bucket)->tallies);
}

/* Most profiles never need these buckets. Until one does, each image was its own application. */
static void start_filing_by_application(struct buckets *buckets)
{
	guint nr_earlier = buckets->all->len;

	for (guint i = 0; i < nr_earlier; i++) {
		const struct bucket *bucket = buckets->all->pdata[i];
		struct bucket_key key = bucket->key;

		key.application = key.binary;
		copy_bucket(bucket_for(buckets, &key), bucket);
		key.binary = NULL;
		if (!key.function)
			copy_bucket(bucket_for(buckets, &key), bucket);
	}
	buckets->by_application = true;
}

static void add_to_trail(struct bucket *bucket, const struct op_hit *hit)
{
	if (!bucket->trails)
		bucket->trails = g_array_new(false, true, sizeof(struct op_trail));
	if (hit->column >= bucket->trails->len)
		g_array_set_size(bucket->trails, hit->column + 1);
	op_trail_add_sample(&g_array_index(bucket->trails, struct op_trail, hit->column),
			    &hit->weight);
}

static void add_hit(struct buckets *buckets, const struct bucket_key *key, const struct op_hit *hit)
{
	struct bucket *bucket = bucket_for(buckets, key);

	tallies_add(&bucket->tallies, hit);
	if (hit->weight.is_scaled)
		add_to_trail(bucket, hit);
	if (hit->part)
		tallies_add(&part_of(bucket, hit->part)->tallies, hit);
}

static void file_under(struct buckets *buckets, const struct op_binary *application,
		       const struct op_hit *hit)
{
	const struct op_function *function = hit->function;

	add_hit(buckets, &(struct bucket_key){ application, function->binary, NULL }, hit);
	if (buckets->functions)
		add_hit(buckets, &(struct bucket_key){ application, function->binary, function },
			hit);
}

void buckets_add(struct buckets *buckets, const struct op_hit *hit)
{
	const struct op_binary *binary = hit->function->binary;

	buckets->has_dependent_images |= binary != hit->application;
	if (binary != hit->owner && !buckets->by_application)
		start_filing_by_application(buckets);
	if (buckets->observer)
		buckets->observer->hit(buckets->observer->context, hit);
	file_under(buckets, NULL, hit);
	if (buckets->by_application) {
		file_under(buckets, hit->owner, hit);
		add_hit(buckets, &(struct bucket_key){ .application = hit->owner }, hit);
	}
}
