/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each test_NAME.c in tests/unit is a program: it defines add_tests(), and unit.c runs them. A test
 * that cannot run on this machine is not added, and so counts as skipped.
 */
#pragma once

#include <check.h>
#include <glib.h>
#include <string.h>

void add_tests(TCase *tests);

void remove_tree(const char *path);
int count_allowed_cpus(void);

#define assert_ok(succeeded, error) ck_assert_msg(succeeded, "%s", (error) ? (error)->message : "")
#define assert_contains(text, part)                                                                \
	ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
