// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/buckets.h"

static guint hash_key(const void *data)
{
	const struct bucket_key *key = data;

	return GPOINTER_TO_UINT(key->application) * 31 +
	       GPOINTER_TO_UINT(key->function ? (void *)key->function : (void *)key->binary);
}

static gboolean equal_keys(const void *left, const void *right)
{
	const struct bucket_key *a = left, *b = right;

	return a->function == b->function && a->binary == b->binary &&
	       a->application == b->application;
}

static void bucket_free(void *data)
{
	struct bucket *bucket = data;

	g_clear_pointer(&bucket->parts, g_hash_table_unref);
	g_free(bucket->tallies);
	g_free(bucket);
}

void buckets_init(struct buckets *buckets, bool functions)
{
	*buckets = (struct buckets){
		.set = g_hash_table_new_full(hash_key, equal_keys, bucket_free, NULL),
		.functions = functions,
	};
}

void buckets_clear(struct buckets *buckets)
{
	g_hash_table_unref(buckets->set);
}

static struct bucket *bucket_for(struct buckets *buckets, struct bucket_key key)
{
	struct bucket **recent = &buckets->recent[hash_key(&key) % NR_RECENT_BUCKETS];

	if (*recent && equal_keys(*recent, &key))
		return *recent;

	struct bucket *bucket = g_hash_table_lookup(buckets->set, &key);

	if (!bucket) {
		bucket = g_new0(struct bucket, 1);
		bucket->key = key;
		g_hash_table_add(buckets->set, bucket);
	}
	*recent = bucket;
	return bucket;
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

static void copy_tallies(struct bucket *to, const struct bucket *from)
{
	to->nr_tallies = from->nr_tallies;
	to->tallies = g_memdup2(from->tallies, from->nr_tallies * sizeof(*from->tallies));
}

static void copy_bucket(struct bucket *to, const struct bucket *from)
{
	GHashTableIter iter;
	void *part, *bucket;

	copy_tallies(to, from);
	if (!from->parts)
		return;
	g_hash_table_iter_init(&iter, from->parts);
	while (g_hash_table_iter_next(&iter, &part, &bucket))
		copy_tallies(part_of(to, part), bucket);
}

/* Most profiles never need these buckets. Until one does, each image was its own application. */
static void start_filing_by_application(struct buckets *buckets)
{
	g_autoptr(GList) earlier = g_hash_table_get_keys(buckets->set);

	for (const GList *at = earlier; at; at = at->next) {
		const struct bucket *bucket = at->data;
		struct bucket_key key = bucket->key;

		key.application = key.binary;
		copy_bucket(bucket_for(buckets, key), bucket);
		key.binary = NULL;
		if (!key.function)
			copy_bucket(bucket_for(buckets, key), bucket);
	}
	buckets->by_application = true;
}

static void tally_hit(struct bucket *bucket, const struct op_hit *hit)
{
	if (hit->column >= bucket->nr_tallies) {
		bucket->tallies = g_renew(struct op_tally, bucket->tallies, hit->column + 1);
		while (bucket->nr_tallies <= hit->column)
			bucket->tallies[bucket->nr_tallies++] = (struct op_tally){ 0 };
	}
	op_tally_add(&bucket->tallies[hit->column], &hit->weight);
}

static void add_hit(struct buckets *buckets, struct bucket_key key, const struct op_hit *hit)
{
	struct bucket *bucket = bucket_for(buckets, key);

	tally_hit(bucket, hit);
	if (hit->part)
		tally_hit(part_of(bucket, hit->part), hit);
}

static void file_under(struct buckets *buckets, const struct op_binary *application,
		       const struct op_hit *hit)
{
	const struct op_function *function = hit->stack[0].function;

	add_hit(buckets, (struct bucket_key){ application, function->binary, NULL }, hit);
	if (buckets->functions)
		add_hit(buckets, (struct bucket_key){ application, function->binary, function },
			hit);
}

void buckets_add(struct buckets *buckets, const struct op_hit *hit)
{
	const struct op_binary *binary = hit->stack[0].function->binary;

	buckets->has_dependent_images |= binary != hit->application;
	if (binary != hit->owner && !buckets->by_application)
		start_filing_by_application(buckets);
	if (buckets->observer)
		buckets->observer->hit(buckets->observer->context, hit);
	file_under(buckets, NULL, hit);
	if (buckets->by_application) {
		file_under(buckets, hit->owner, hit);
		add_hit(buckets, (struct bucket_key){ .application = hit->owner }, hit);
	}
}
