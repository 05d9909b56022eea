// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/unit.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>

#define TIMEOUT_SECONDS 120

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void remove_tree(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int count_allowed_cpus(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}

int main(int argc, char **argv)
{
	Suite *suite = suite_create(argv[0]);
	TCase *tests = tcase_create("unit");
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tests, TIMEOUT_SECONDS);
	add_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed != 0;
}
