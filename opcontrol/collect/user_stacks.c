// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/user_stacks.h"

#include "libop/base/util.h"
#include "libop/unwind/rule_cache.h"

#include <fcntl.h>
#include <inttypes.h>

#ifdef __aarch64__
#define IS_ARM64 true
#else
#define IS_ARM64 false
#endif

struct user_stacks {
	op_rule_cache *rules;
	GHashTable *sources;	 /* by the id of their image */
	struct process *process; /* the one that is being unwound */
};

user_stacks *user_stacks_new(GError **error)
{
	op_rule_cache *rules = op_rule_cache_new(OP_RULE_CACHE_SIZE, error);

	if (!rules)
		return NULL;

	user_stacks *self = g_new0(user_stacks, 1);

	self->rules = rules;
	self->sources = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return self;
}

static void close_source(void *id, void *source, void *rules)
{
	op_rule_cache_close(rules, source);
}

/* Closes those that are left. */
static void replace_sources(user_stacks *self, GHashTable *sources)
{
	g_hash_table_foreach(self->sources, close_source, self->rules);
	g_hash_table_unref(self->sources);
	self->sources = sources;
}

void user_stacks_free(user_stacks *self)
{
	replace_sources(self, NULL);
	op_rule_cache_free(self->rules);
	g_free(self);
}

/* Anyone can give a file any build id, and editing keeps it: so more has to agree. */
static uint64_t identity_of(const struct image *image)
{
	const struct stat *status = &image->file.status;
	g_autofree char *text =
		image->build_id && *image->build_id
			? g_strdup_printf("%s %u %jd %jd.%ld", image->build_id, status->st_uid,
					  (intmax_t)status->st_size,
					  (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec)
			: g_strdup_printf("%" PRIu32, image->id);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

	digest[2 * sizeof(uint64_t)] = '\0';
	return g_ascii_strtoull(digest, NULL, 16);
}

/* With a descriptor of its own, as an image whose names cannot be read closes its file. */
static struct op_rule_source *source_of(user_stacks *self, const struct image *image)
{
	struct op_rule_source *source =
		g_hash_table_lookup(self->sources, GUINT_TO_POINTER(image->id));

	if (source)
		return source;
	source = g_new(struct op_rule_source, 1);
	*source = (struct op_rule_source){ .fd = -1, .identity = identity_of(image) };
	if (mapped_file_is_intact(&image->file))
		source->fd = fcntl(image->file.fd, F_DUPFD_CLOEXEC, 0);
	g_hash_table_insert(self->sources, GUINT_TO_POINTER(image->id), source);
	return source;
}

static const struct op_unwind_rule *find_rule(void *context, uint64_t address,
					      enum op_cut_reason *why)
{
	static const struct op_unwind_rule none = { .kind = OP_RULE_NONE };
	user_stacks *self = context;
	uint64_t offset;
	const struct image *image = process_code_at(self->process, address, &offset);

	*why = image ? OP_CUT_UNREADABLE : OP_CUT_UNMAPPED;
	if (!image)
		return NULL;
	if (image->anonymous)
		return &none;
	return op_rule_cache_find(self->rules, source_of(self, image), offset);
}

enum op_cut_reason user_stacks_unwind(user_stacks *self, struct process *process,
				      const struct op_raw_sample *raw, uint64_t *frames,
				      uint32_t *depth, uint32_t max_depth)
{
	struct op_unwinding unwinding = {
		.find_rule = find_rule,
		.context = self,
		.is_arm64 = IS_ARM64,
		.stack = &raw->user,
		.chain = raw->frames + raw->kernel_depth,
		.chain_length = raw->depth - raw->kernel_depth,
		.depth = *depth,
		.max_depth = max_depth,
	};

	unwinding.frames = frames;
	self->process = process;

	enum op_cut_reason end = op_unwind(&unwinding);

	*depth = unwinding.depth;
	return end;
}

void user_stacks_release_idle(user_stacks *self, const images *all)
{
	GHashTable *held = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (const GList *link = all->all.head; link; link = link->next) {
		const struct image *image = link->data;
		void *id = GUINT_TO_POINTER(image->id), *source;

		if (image->users && g_hash_table_steal_extended(self->sources, id, NULL, &source))
			g_hash_table_insert(held, id, source);
	}
	replace_sources(self, held);
}
