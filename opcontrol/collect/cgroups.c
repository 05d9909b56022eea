// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/cgroups.h"

#include "libop/base/cgroup_name.h"
#include "opcontrol/host/cgroup_tree.h"

#include <string.h>

/* Samples of a removed cgroup may still be on the way. */
#define GRACE_NS (10 * OP_NS_PER_S)
#define MIN_TO_EXPIRE 256
#define SURVEY_DUTY 100
#define SURVEY_CREDIT_NS OP_NS_PER_S /* lets a few follow each other closely */

struct cgroup {
	uint64_t id;
	uint64_t gone_since; /* when it was first found missing, or 0 */
	uint32_t number;     /* 0 until it is mentioned */
	char path[];
};

struct cgroups {
	struct cgroup_tree tree;
	char *top;	   /* of those that are recorded */
	uint64_t stand_in; /* the id for what is surely within a recorded cgroup; or 0 */
	op_run_writer *writer;
	GHashTable *by_id;
	const struct cgroup *latest; /* mentioned, or NULL */
	uint32_t last_number;
	char *hidden; /* what the kernel's paths have before ours, once that is known */
	unsigned int expire_at_size;
	uint64_t survey_due;
};

static struct cgroup *find(const cgroups *self, uint64_t id)
{
	return g_hash_table_lookup(self->by_id, &id);
}

static void remember(cgroups *self, uint64_t id, const char *path)
{
	if (!id || !path || find(self, id))
		return;

	struct cgroup *cgroup = g_malloc0(sizeof(*cgroup) + strlen(path) + 1);

	cgroup->id = id;
	g_stpcpy(cgroup->path, path);
	g_hash_table_add(self->by_id, cgroup);
}

/* Finds those that are older than the run, and those whose making went unreported. */
static void survey(cgroups *self)
{
	uint64_t start = op_now();

	if (start < self->survey_due)
		return;

	g_autoptr(GPtrArray) paths = cgroup_tree_list(&self->tree, self->top);

	for (guint i = 0; i < paths->len; i++)
		remember(self, cgroup_tree_id(&self->tree, paths->pdata[i]), paths->pdata[i]);
	self->survey_due = MAX(self->survey_due, start - MIN(start, SURVEY_CREDIT_NS)) +
			   (op_now() - start) * SURVEY_DUTY;
}

cgroups *cgroups_new(const char *path, op_run_writer *writer)
{
	g_auto(cgroup_tree) tree = { 0 };

	if (!cgroup_tree_open(&tree, NULL))
		return NULL;

	cgroups *self = g_new0(cgroups, 1);

	self->top = g_strdup(path ?: tree.top);
	self->stand_in = path ? cgroup_tree_id(&tree, path) : 0;
	self->tree = tree;
	tree = (struct cgroup_tree){ 0 };
	self->writer = writer;
	self->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	self->expire_at_size = MIN_TO_EXPIRE;
	survey(self);
	return self;
}

void cgroups_free(cgroups *self)
{
	cgroup_tree_clear(&self->tree);
	g_hash_table_unref(self->by_id);
	g_free(self->top);
	g_free(self->hidden);
	g_free(self);
}

/* The tail of the kernel's path that leads to the same cgroup here; NULL if it is gone. */
static const char *find_visible_tail(const cgroups *self, const struct op_new_cgroup *cgroup)
{
	for (const char *tail = cgroup->path; tail && *tail; tail = strchr(tail + 1, '/'))
		if (cgroup_tree_id(&self->tree, tail) == cgroup->id)
			return tail;
	return NULL;
}

void cgroups_add(cgroups *self, const struct op_new_cgroup *cgroup)
{
	const char *tail = find_visible_tail(self, cgroup);

	if (tail) {
		g_free(self->hidden);
		self->hidden = g_strndup(cgroup->path, tail - cgroup->path);
	} else if (self->hidden && op_cgroup_is_within(cgroup->path, self->hidden)) {
		tail = cgroup->path + strlen(self->hidden);
	}
	remember(self, cgroup->id, tail ?: cgroup->path);
}

uint64_t cgroups_ask(cgroups *self, uint32_t pid)
{
	g_autofree char *path = cgroup_tree_path_of(&self->tree, (pid_t)pid);
	uint64_t id = path ? cgroup_tree_id(&self->tree, path) : 0;

	remember(self, id, path);
	return id;
}

uint32_t cgroups_mention(cgroups *self, uint64_t id)
{
	if (self->latest && self->latest->id == id)
		return self->latest->number;

	struct cgroup *cgroup = find(self, id);

	if (!cgroup && id) {
		survey(self);
		cgroup = find(self, id);
	}
	cgroup = cgroup ?: find(self, self->stand_in);
	if (!cgroup)
		return 0;
	if (!cgroup->number) {
		cgroup->number = ++self->last_number;
		op_run_writer_add_cgroup(self->writer, cgroup->number, cgroup->path);
	}
	self->latest = cgroup;
	return cgroup->number;
}

void cgroups_begin_segment(cgroups *self)
{
	GHashTableIter each;
	struct cgroup *cgroup;

	self->latest = NULL;
	g_hash_table_iter_init(&each, self->by_id);
	while (g_hash_table_iter_next(&each, (void **)&cgroup, NULL))
		cgroup->number = 0;
}

void cgroups_expire(cgroups *self, uint64_t time)
{
	GHashTableIter each;
	void *key;

	if (g_hash_table_size(self->by_id) < self->expire_at_size)
		return;
	self->latest = NULL;
	g_hash_table_iter_init(&each, self->by_id);
	while (g_hash_table_iter_next(&each, &key, NULL)) {
		struct cgroup *cgroup = key;

		if (cgroup->gone_since && time > cgroup->gone_since + GRACE_NS)
			g_hash_table_iter_remove(&each);
		else if (!cgroup->gone_since &&
			 cgroup_tree_id(&self->tree, cgroup->path) != cgroup->id)
			cgroup->gone_since = time;
	}
	self->expire_at_size = g_hash_table_size(self->by_id) * 5 / 4 + MIN_TO_EXPIRE;
}
