// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/cpu_audit.h"

#include "libop/base/util.h"

/* Real-time tasks can hold a CPU's slices back for nearly this long. */
#define PATIENCE_NS OP_NS_PER_S

void cpu_audit_begin(struct cpu_audit *self, GArray *(*online_cpus)(void))
{
	cpu_audit_clear(self);
	*self = (struct cpu_audit){ .online_cpus = online_cpus,
				    .silent = g_hash_table_new(NULL, NULL) };
}

void cpu_audit_clear(struct cpu_audit *self)
{
	g_clear_pointer(&self->silent, g_hash_table_unref);
}

static struct op_record *new_note(unsigned int cpu)
{
	g_autofree char *text = g_strdup_printf(
		"CPU %u came online but was not measured, so its work is missing from all figures; restart the profiler, and see dmesg if it used the driver",
		cpu);

	return op_record_note(0, 0, text);
}

/* A CPU that has gone offline since is rightly silent. */
static struct op_record *call_roll(struct cpu_audit *self)
{
	g_autoptr(GArray) cpus = self->online_cpus();

	for (unsigned int i = 0; i < cpus->len; i++) {
		unsigned int cpu = g_array_index(cpus, unsigned int, i);

		if (g_hash_table_contains(self->silent, GUINT_TO_POINTER(cpu)))
			return new_note(cpu);
	}
	g_hash_table_remove_all(self->silent);
	for (unsigned int i = 0; i < cpus->len; i++)
		g_hash_table_add(self->silent,
				 GUINT_TO_POINTER(g_array_index(cpus, unsigned int, i)));
	return NULL;
}

struct op_record *cpu_audit_add(struct cpu_audit *self, const struct op_slice *slice, uint64_t now)
{
	if (!self->silent || self->told)
		return NULL;
	/* A CPU that has been offline has lost its perf events, and with them its clock. */
	if (slice->ns && slice->end > self->since)
		g_hash_table_remove(self->silent, GUINT_TO_POINTER(slice->lane));
	if (slice->end < self->since + PATIENCE_NS)
		return NULL;

	struct op_record *note = call_roll(self);

	self->since = now;
	self->told = note;
	return note;
}
