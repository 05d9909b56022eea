// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/groups.h"

#include <inttypes.h>

/* A group begins with its key, so it serves as one. */
static guint hash_key(const void *data)
{
	const struct group_key *key = data;

	return ((key->pid * 8191 + key->tid) * 31 + key->cpu) * 31 + g_direct_hash(key->process) +
	       3 * g_direct_hash(key->comm) + g_direct_hash(key->cgroup);
}

static gboolean equal_keys(const void *left, const void *right)
{
	const struct group_key *a = left, *b = right;

	return a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu &&
	       a->application == b->application && a->process == b->process && a->comm == b->comm &&
	       a->cgroup == b->cgroup;
}

static void free_tallies(void *tallies)
{
	tallies_clear(tallies);
	g_free(tallies);
}

static void free_group(void *data)
{
	struct group *group = data;

	g_clear_pointer(&group->functions, g_hash_table_unref);
	tallies_clear(&group->tallies);
	g_free(group);
}

grouping *grouping_new(unsigned int by, bool wants_functions)
{
	grouping self = { by, wants_functions,
			  g_hash_table_new_full(hash_key, equal_keys, free_group, NULL) };

	return g_memdup2(&self, sizeof(self));
}

void grouping_free(grouping *self)
{
	g_hash_table_unref(self->groups);
	g_free(self);
}

static struct group *group_of(grouping *self, const struct op_hit *hit)
{
	struct group_key key = {
		.pid = self->by & BY_PROCESS ? hit->pid : 0,
		.tid = self->by & BY_TID ? hit->tid : 0,
		.cpu = self->by & BY_CPU ? hit->cpu : 0,
		.application = self->by & BY_PROCESS ? hit->application : NULL,
		.process = self->by & BY_PROCESS ? hit->process : NULL,
		.comm = self->by & BY_COMM ? hit->comm : NULL,
		.cgroup = self->by & BY_CGROUP ? hit->cgroup : NULL,
	};
	struct group *group = g_hash_table_lookup(self->groups, &key);

	if (group)
		return group;
	group = g_new0(struct group, 1);
	group->key = key;
	if (self->wants_functions)
		group->functions = g_hash_table_new_full(NULL, NULL, NULL, free_tallies);
	g_hash_table_add(self->groups, group);
	return group;
}

static struct tallies *tallies_of(struct group *group, const struct op_function *function)
{
	struct tallies *tallies = g_hash_table_lookup(group->functions, function);

	if (!tallies) {
		tallies = g_new0(struct tallies, 1);
		g_hash_table_insert(group->functions, (void *)function, tallies);
	}
	return tallies;
}

const struct group *grouping_add(grouping *self, const struct op_hit *hit)
{
	struct group *group = group_of(self, hit);

	tallies_add(&group->tallies, hit);
	if (group->functions)
		tallies_add(tallies_of(group, hit->function), hit);
	return group;
}

bool grouping_lacks_cgroups(const grouping *self)
{
	return self->by == BY_CGROUP && g_hash_table_size(self->groups) == 1 &&
	       g_hash_table_contains(self->groups, &(struct group_key){ 0 });
}

const char *group_noun(unsigned int by)
{
	if (by & BY_COMM)
		return "thread";
	if (by & BY_PROCESS)
		return "process";
	return by & BY_CPU ? "cpu" : "cgroup";
}

char *group_name(const struct group_key *key, unsigned int by)
{
	if (by & BY_COMM)
		return op_printable(key->comm);
	if (by & BY_PROCESS)
		return op_printable(key->process);
	if (by & BY_CPU)
		return g_strdup_printf("cpu%" PRIu32, key->cpu);
	return op_printable(key->cgroup ?: "(unknown)");
}
