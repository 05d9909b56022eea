// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/unwind/rule_cache.h"

#include "libop/base/sandbox.h"
#include "libop/base/util.h"
#include "libop/unwind/cfi.h"

#include <string.h>

#define TIMEOUT_MS 10000
#define PATIENCE_NS (60 * OP_NS_PER_S) /* for all the pages of a binary */
#define MAX_OPEN_BINARIES 128

struct page_key {
	uint64_t identity, number;
};

struct page {
	struct page_key key;
	GList link;
	size_t count;
	struct op_unwind_rule rules[];
};

struct op_rule_cache {
	op_sandbox *sandbox;
	GHashTable *pages;
	GQueue by_use; /* the latest first */
	size_t bytes, max_bytes;
};

static GHashTable *open_binaries; /* the child's: an op_cfi for each identity */

static op_cfi *get_binary(uint64_t identity, int fd, GError **error)
{
	op_cfi *binary = g_hash_table_lookup(open_binaries, &identity);

	if (binary)
		return binary;
	if (g_hash_table_size(open_binaries) == MAX_OPEN_BINARIES)
		g_hash_table_remove_all(open_binaries);
	binary = op_cfi_open(fd, error);
	if (binary)
		g_hash_table_insert(open_binaries, g_memdup2(&identity, sizeof(identity)), binary);
	return binary;
}

/* A request with a file asks for a page, and one without says that the file is done with. */
static GVariant *answer(GVariant *request, const int *fds, unsigned int nr_fds, GError **error)
{
	struct page_key key;

	if (!open_binaries)
		open_binaries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
						      (GDestroyNotify)op_cfi_free);
	g_variant_get(request, "(tt)", &key.identity, &key.number);
	if (!nr_fds)
		return g_variant_new_boolean(g_hash_table_remove(open_binaries, &key.identity));

	op_cfi *binary = get_binary(key.identity, fds[0], error);

	if (!binary)
		return NULL;

	g_autoptr(GArray) rules = op_cfi_read_page(binary, key.number);

	return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, rules->data,
					 rules->len * sizeof(struct op_unwind_rule), 1);
}

static guint hash_key(const void *data)
{
	const struct page_key *key = data;

	return (guint)(key->identity + key->number);
}

static gboolean keys_are_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct page_key));
}

op_rule_cache *op_rule_cache_new(size_t max_bytes, GError **error)
{
	op_sandbox *sandbox = op_sandbox_new(answer, TIMEOUT_MS, error);

	if (!sandbox)
		return NULL;

	op_rule_cache *self = g_new0(op_rule_cache, 1);

	self->sandbox = sandbox;
	self->pages = g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
	self->max_bytes = max_bytes;
	return self;
}

void op_rule_cache_free(op_rule_cache *self)
{
	op_sandbox_free(self->sandbox);
	g_hash_table_unref(self->pages);
	g_free(self);
}

static size_t page_bytes(size_t count)
{
	return sizeof(struct page) + count * sizeof(struct op_unwind_rule);
}

static struct page *read_page(op_rule_cache *self, int fd, struct page_key key)
{
	g_autoptr(GVariant) reply = op_sandbox_call(
		self->sandbox, g_variant_new("(tt)", key.identity, key.number), &fd, 1, "ay", NULL);
	size_t count = reply ? g_variant_get_size(reply) / sizeof(struct op_unwind_rule) : 0;

	if (!count || count > OP_RULE_PAGE_SIZE)
		return NULL;

	g_autofree struct page *page = g_malloc(page_bytes(count));

	*page = (struct page){ .key = key, .link.data = page, .count = count };
	memcpy(page->rules, g_variant_get_data(reply), count * sizeof(*page->rules));
	return op_rules_are_sound(page->rules, count) ? g_steal_pointer(&page) : NULL;
}

static void keep(op_rule_cache *self, struct page *page)
{
	self->bytes += page_bytes(page->count);
	while (self->bytes > self->max_bytes && self->by_use.length) {
		struct page *oldest = g_queue_pop_tail_link(&self->by_use)->data;

		self->bytes -= page_bytes(oldest->count);
		g_hash_table_remove(self->pages, oldest);
	}
	g_hash_table_add(self->pages, page);
}

static struct page *fetch(op_rule_cache *self, struct op_rule_source *source, struct page_key key)
{
	if (source->fd < 0)
		return NULL;

	uint64_t start = op_now();
	struct page *page = read_page(self, source->fd, key);

	source->spent_ns += op_now() - start;
	if (!page || source->spent_ns > PATIENCE_NS)
		op_rule_cache_close(self, source);
	if (page)
		keep(self, page);
	return page;
}

const struct op_unwind_rule *op_rule_cache_find(op_rule_cache *self, struct op_rule_source *source,
						uint64_t offset)
{
	struct page_key key = { source->identity, offset / OP_RULE_PAGE_SIZE };
	struct page *page = g_hash_table_lookup(self->pages, &key);

	if (page)
		g_queue_unlink(&self->by_use, &page->link);
	else
		page = fetch(self, source, key);
	if (!page)
		return NULL;
	g_queue_push_head_link(&self->by_use, &page->link);
	return op_rules_find(page->rules, page->count, offset % OP_RULE_PAGE_SIZE);
}

void op_rule_cache_close(op_rule_cache *self, struct op_rule_source *source)
{
	g_autoptr(GVariant) reply = NULL;

	if (source->fd >= 0 && source->spent_ns)
		reply = op_sandbox_call(self->sandbox,
					g_variant_new("(tt)", source->identity, UINT64_C(0)), NULL,
					0, "b", NULL);
	op_close(&source->fd);
}

size_t op_rule_cache_size(const op_rule_cache *self)
{
	return self->bytes;
}
