// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/target.h"

#include "libop/base/error.h"
#include "opcontrol/host/cgroup_search.h"

#include <errno.h>
#include <unistd.h>

void target_clear(struct target *self)
{
	g_clear_pointer(&self->ids, g_array_unref);
	if (self->cgroup)
		op_close(&self->cgroup_fd);
	g_clear_pointer(&self->cgroup, g_free);
	cgroup_tree_clear(&self->tree);
}

void target_choose(struct target *self, enum target_kind kind)
{
	self->is_mixed |= self->kind != TARGET_COMMAND && self->kind != kind;
	self->kind = kind;
}

void target_add(struct target *self, enum target_kind kind, int id)
{
	unsigned int place = 0;

	target_choose(self, kind);
	if (!self->ids)
		self->ids = g_array_new(false, false, sizeof(int));
	while (place < self->ids->len && target_id(self, place) < id)
		place++;
	if (place == self->ids->len || target_id(self, place) != id)
		g_array_insert_val(self->ids, place, id);
}

bool target_choose_cgroup(struct target *self, const char *name, GError **error)
{
	if (!cgroup_tree_open(&self->tree, error))
		return false;

	g_autofree char *path = cgroup_search(&self->tree, name, error);
	g_autofree char *directory = path ? cgroup_tree_directory(&self->tree, path) : NULL;

	if (!directory)
		return false;

	op_autoclose int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return op_fail(error, OP_ERROR_PERMISSION, "cannot open cgroup %s: %s; run as root",
			       path, g_strerror(errno));

	/* Only the real root lacks this file; that of a namespace has it. */
	bool is_root = faccessat(fd, "cgroup.events", F_OK, 0) && !cgroup_is_removed(fd);

	self->kind = is_root ? TARGET_SYSTEM : TARGET_CGROUP;
	if (!is_root) {
		self->cgroup = g_steal_pointer(&path);
		self->cgroup_fd = g_steal_fd(&fd);
	}
	return true;
}

char *target_describe(const struct target *self)
{
	static const char *const nouns[][2] = {
		[TARGET_PROCESSES] = { "process", "processes" },
		[TARGET_THREADS] = { "thread", "threads" },
		[TARGET_CPUS] = { "CPU", "CPUs" },
		[TARGET_SYSTEM] = { "the whole system" },
	};

	if (self->kind == TARGET_CGROUP)
		return g_strconcat("cgroup ", self->cgroup, NULL);
	if (self->command)
		return g_strjoinv(" ", self->command);

	GString *text = g_string_new(nouns[self->kind][target_nr_ids(self) > 1]);

	for (unsigned int i = 0; i < target_nr_ids(self); i++)
		g_string_append_printf(text, "%c%d", i ? ',' : ' ', target_id(self, i));
	return g_string_free(text, false);
}
