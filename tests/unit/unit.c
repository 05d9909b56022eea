// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/unit.h"

#define TIMEOUT_SECONDS 120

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
