// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/timed_code.h"

#include "libop/base/util.h"
#include "opcontrol/collect/image_names.h"
#include "opcontrol/collect/jit_dump.h"

#include <string.h>

/* Each period stores its names again, so periods grow while no code replaces other code. */
#define MIN_PERIOD_NS (20 * OP_NS_PER_MS)
#define PERIODS_PER_CALM 8

struct visit {
	uint64_t address, first, last;
};

/* A symbol of a period. Its bounds never change once it is written, but its name may. */
struct claim {
	uint64_t start, end;
	const char *name, *rival;
	uint64_t last; /* sample */
	char *written;
};

struct period {
	uint64_t start, end; /* of its area */
	uint64_t last;	     /* sample */
	struct image *image;
	GHashTable *visits;
	GTree *claims;
	bool changed; /* since the last write */
};

struct timed_code {
	images *all;
	jit_dump *dump;
	GPtrArray *open, *closed; /* periods; the latter stay until the file has caught up */
	uint64_t first_sample, opened;
	bool dump_changed; /* since the last write */
};

static void free_period(void *data)
{
	struct period *period = data;

	image_unref(period->image);
	g_hash_table_unref(period->visits);
	g_tree_unref(period->claims);
	g_free(period);
}

timed_code *timed_code_new(images *all, int dump_fd, uint64_t born)
{
	timed_code *self = g_new0(timed_code, 1);

	self->all = all;
	self->dump = jit_dump_new(dump_fd, born);
	self->open = g_ptr_array_new_with_free_func(free_period);
	self->closed = g_ptr_array_new_with_free_func(free_period);
	return self;
}

void timed_code_free(timed_code *self)
{
	g_ptr_array_unref(self->open);
	g_ptr_array_unref(self->closed);
	jit_dump_free(self->dump);
	g_free(self);
}

static int compare_claims(const void *left, const void *right, void *unused)
{
	const struct claim *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void free_claim(void *data)
{
	g_free(((struct claim *)data)->written);
	g_free(data);
}

static struct period *get_period(timed_code *self, const char *path, uint64_t start, uint64_t end)
{
	struct period *period;

	for (guint i = 0; i < self->open->len; i++) {
		period = self->open->pdata[i];
		if (period->start == start && period->end == end)
			return period;
	}
	period = g_new(struct period, 1);
	*period = (struct period){
		.start = start,
		.end = end,
		.image = images_add(self->all, OP_IMAGE_MEMORY, path, NULL),
		.visits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.claims = g_tree_new_full(compare_claims, NULL, free_claim, NULL),
	};
	g_ptr_array_add(self->open, period);
	return period;
}

static void update(timed_code *self)
{
	self->dump_changed |= jit_dump_update(self->dump);
}

static void close_periods_if_due(timed_code *self, uint64_t time)
{
	if (time < self->opened + MIN_PERIOD_NS)
		return;
	update(self);
	self->first_sample = self->first_sample ?: time;

	uint64_t calm_since = MAX(self->first_sample, jit_dump_last_reuse(self->dump));

	if (time < self->opened + (time - MIN(time, calm_since)) / PERIODS_PER_CALM)
		return;
	while (self->open->len)
		g_ptr_array_add(self->closed, g_ptr_array_steal_index_fast(self->open, 0));
	self->opened = time;
}

bool timed_code_locate(timed_code *self, const char *path, uint64_t start, uint64_t end,
		       uint64_t address, uint64_t time, struct op_location *location)
{
	close_periods_if_due(self, time);
	if (jit_dump_is_useless(self->dump))
		return false;

	struct period *period = get_period(self, path, start, end);
	struct visit *visit = g_hash_table_lookup(period->visits, &address);

	if (!visit) {
		visit = g_memdup2(&(struct visit){ address, time, time }, sizeof(*visit));
		g_hash_table_add(period->visits, visit);
	}
	visit->first = MIN(visit->first, time);
	visit->last = MAX(visit->last, time);
	period->last = MAX(period->last, time);
	period->changed = true;
	*location = (struct op_location){ image_mention(period->image), address - start };
	return true;
}

const char *timed_code_problem(const timed_code *self)
{
	return jit_dump_problem(self->dump);
}

void timed_code_finish(timed_code *self)
{
	update(self);
	jit_dump_finish(self->dump);
	self->dump_changed = true;
}

/* As much of @load around @address as no other claim has. */
static struct claim *add_claim(struct period *period, const struct jit_load *load, uint64_t address)
{
	struct claim *claim = g_new(struct claim, 1), *other;

	*claim = (struct claim){ .start = MAX(load->start, period->start),
				 .end = MIN(load->end, period->end) };
	while ((other = g_tree_lookup(period->claims, claim))) {
		if (other->start > address)
			claim->end = other->start;
		else
			claim->start = other->end;
	}
	g_tree_insert(period->claims, claim, claim);
	return claim;
}

static void name_sample(const timed_code *self, struct period *period, uint64_t address,
			uint64_t time)
{
	const struct jit_load *load = jit_dump_find(self->dump, address, time);
	struct claim *claim = g_tree_lookup(
		period->claims, &(struct claim){ .start = address, .end = address + 1 });

	if (!load)
		return;
	claim = claim ?: add_claim(period, load, address);
	claim->last = MAX(claim->last, time);
	claim->name = claim->name ?: load->name;
	if (strcmp(claim->name, load->name) != 0)
		claim->rival = load->name;
}

static char *name_of(const timed_code *self, const struct claim *claim)
{
	if (!claim->name)
		return g_strdup("");
	if (claim->rival)
		return g_strdup_printf("(ambiguous: %s or %s)", claim->name, claim->rival);
	return g_strconcat(claim->name,
			   jit_dump_reaches(self->dump, claim->last) ? "" : " (or later code)",
			   NULL);
}

static gboolean forget_names(void *key, void *value, void *unused)
{
	struct claim *claim = value;

	claim->name = claim->rival = NULL;
	return false;
}

/* Afresh, as records that came late overrule those that were known before. */
static void name_samples(const timed_code *self, struct period *period)
{
	GHashTableIter visits;
	struct visit *visit;

	g_tree_foreach(period->claims, forget_names, NULL);
	g_hash_table_iter_init(&visits, period->visits);
	while (g_hash_table_iter_next(&visits, (void **)&visit, NULL)) {
		name_sample(self, period, visit->address, visit->first);
		name_sample(self, period, visit->address, visit->last);
	}
}

static void write_period(const timed_code *self, struct period *period, op_run_writer *writer)
{
	name_samples(self, period);
	for (GTreeNode *node = g_tree_node_first(period->claims); node;
	     node = g_tree_node_next(node)) {
		struct claim *claim = g_tree_node_value(node);
		g_autofree char *before = claim->written;

		claim->written = name_of(self, claim);
		if (!g_strcmp0(before, claim->written))
			continue;
		op_run_writer_add_symbol(
			writer, &(struct op_symbol){ .image = image_mention(period->image),
						     .offset = claim->start - period->start,
						     .size = claim->end - claim->start,
						     .address = claim->start - period->start,
						     .name = claim->written });
	}
	if (g_strcmp0(period->image->problem, jit_dump_problem(self->dump))) {
		image_set_problem(period->image, jit_dump_problem(self->dump));
		image_mention(period->image);
	}
	period->changed = false;
}

static void write_periods(const timed_code *self, GPtrArray *periods, op_run_writer *writer)
{
	for (guint i = 0; i < periods->len; i++) {
		struct period *period = periods->pdata[i];

		if (period->changed || self->dump_changed)
			write_period(self, period, writer);
	}
}

void timed_code_write(timed_code *self, op_run_writer *writer)
{
	update(self);
	write_periods(self, self->closed, writer);
	write_periods(self, self->open, writer);
	self->dump_changed = false;
	for (guint i = self->closed->len; i--;) {
		const struct period *period = self->closed->pdata[i];

		if (jit_dump_reaches(self->dump, period->last) || jit_dump_problem(self->dump))
			g_ptr_array_remove_index_fast(self->closed, i);
	}
}

void timed_code_begin_run(timed_code *self)
{
	g_ptr_array_set_size(self->open, 0);
	g_ptr_array_set_size(self->closed, 0);
}
