// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/record/absent_cpus.h"

#include "opcontrol/engine/audit.h"

#include <stdlib.h>
#include <string.h>

struct activity {
	int cpu;
	uint64_t softirqs;
};

/* Unlike other files, this one has offline CPUs too; none comes and goes without a softirq. */
static GArray *read_activity(void)
{
	GArray *all = g_array_new(false, false, sizeof(struct activity));
	g_autofree char *text = op_read_text("/proc/softirqs");
	char *next = text;

	for (char *label; next && (label = strstr(next, "CPU"));) {
		struct activity one = { .cpu = (int)strtol(label + strlen("CPU"), &next, 10) };

		g_array_append_val(all, one);
	}
	while (next && (next = strchr(next, ':'))) {
		next++;
		for (unsigned int i = 0; i < all->len; i++)
			g_array_index(all, struct activity, i).softirqs +=
				strtoull(next, &next, 10);
	}
	return all;
}

void absent_cpus_begin(struct absent_cpus *self, const GArray *measured)
{
	absent_cpus_clear(self);
	self->measured = measured;
	self->activity = measured ? read_activity() : NULL;
}

void absent_cpus_clear(struct absent_cpus *self)
{
	g_clear_pointer(&self->activity, g_array_unref);
}

static bool is_measured(const struct absent_cpus *self, int cpu)
{
	for (unsigned int i = 0; i < self->measured->len; i++)
		if (g_array_index(self->measured, int, i) == cpu)
			return true;
	return false;
}

struct op_record *absent_cpus_check(struct absent_cpus *self)
{
	if (!self->activity || self->activity->len == self->measured->len)
		return NULL;

	g_autoptr(GArray) all = read_activity();

	for (unsigned int i = 0; i < MIN(all->len, self->activity->len); i++) {
		struct activity now = g_array_index(all, struct activity, i);

		if (now.softirqs == g_array_index(self->activity, struct activity, i).softirqs ||
		    is_measured(self, now.cpu))
			continue;
		absent_cpus_clear(self);
		return cpu_audit_note(now.cpu);
	}
	return NULL;
}
