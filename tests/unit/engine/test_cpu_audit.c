// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/util.h"
#include "opcontrol/engine/audit.h"
#include "tests/support/unit.h"

static const char *online;
static struct cpu_audit audit;
static uint64_t now;

static GArray *online_cpus(void)
{
	return op_parse_cpu_list(online);
}

/* Returns the notes of three seconds, in which only the first CPUs have a clock that runs. */
static char *pass(const char *cpus, unsigned int nr_measured)
{
	GString *notes = g_string_new(NULL);

	online = cpus;
	for (unsigned int i = 0; i < 900; i++) {
		struct op_slice slice = { .lane = i % 3, .ns = i % 3 < nr_measured };

		slice.end = now += OP_NS_PER_S / 300;

		g_autofree struct op_record *note = cpu_audit_add(&audit, &slice, now);

		if (note)
			g_string_append_printf(notes, "%.5s.", note->note.text);
	}
	return g_string_free(notes, false);
}

START_TEST(an_online_cpu_without_slices_is_told_of_once)
{
	cpu_audit_begin(&audit, online_cpus);

	g_autofree char *all = pass("0-2", 3);
	g_autofree char *unplugged = pass("0-1", 2);
	g_autofree char *back = pass("0-2", 2);
	g_autofree char *later = pass("0-2", 2);

	ck_assert_str_eq(all, "");
	ck_assert_str_eq(unplugged, "");
	ck_assert_str_eq(back, "CPU 2.");
	ck_assert_str_eq(later, "");
	cpu_audit_clear(&audit);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_online_cpu_without_slices_is_told_of_once);
}
