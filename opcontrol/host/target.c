// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/host/target.h"

void target_clear(struct target *self)
{
	g_clear_pointer(&self->ids, g_array_unref);
	if (self->cgroup)
		op_close(&self->cgroup_fd);
	g_clear_pointer(&self->cgroup, g_free);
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

char *target_describe(const struct target *self)
{
	static const char *const nouns[][2] = {
		[TARGET_PROCESSES] = { "process", "processes" },
		[TARGET_THREADS] = { "thread", "threads" },
		[TARGET_CPUS] = { "CPU", "CPUs" },
		[TARGET_SYSTEM] = { "the whole system" },
	};

	if (self->command)
		return g_strjoinv(" ", self->command);
	if (self->kind == TARGET_CGROUP)
		return g_strconcat("cgroup ", self->cgroup, NULL);

	GString *text = g_string_new(nouns[self->kind][target_nr_ids(self) > 1]);

	for (unsigned int i = 0; i < target_nr_ids(self); i++)
		g_string_append_printf(text, "%c%d", i ? ',' : ' ', target_id(self, i));
	return g_string_free(text, false);
}
