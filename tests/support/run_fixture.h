/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scratch session directory for the tests of storage. */
#pragma once

#include "libop/store/run_reader.h"
#include "libop/store/run_writer.h"
#include "libop/store/session.h"
#include "tests/support/unit.h"

#include <stdio.h>

#define FIRST_RUN "run-000001.opmux"

static char *top;
static struct op_session_dir dir;
static int session;
static struct op_run_info info;
static GError *error;

static inline void set_up_session(void)
{
	g_unsetenv("SUDO_UID");
	top = g_dir_make_tmp("opmux-test-XXXXXX", &error);
	assert_ok(top && op_session_dir_create(&dir, top, OP_READERS_OWNER, &error), error);
	session = op_session_create(&dir, OP_CURRENT_SESSION, &error);
	assert_ok(session >= 0, error);
	info = (struct op_run_info){ .engine = "perf", .nr_sets = 1, .events.length = 2 };
	info.events.at[0] = (struct op_event){ .name = "cycles", .count = 100000 };
	info.events.at[1] = (struct op_event){ .name = "page-faults", .count = 100 };
}

static inline void tear_down_session(void)
{
	op_close(&session);
	op_session_dir_close(&dir);
	remove_tree(top);
	g_clear_pointer(&top, g_free);
	g_clear_error(&error);
}

static inline op_run_writer *start_run(void)
{
	op_run_writer *writer = op_run_writer_new(session, &info, &error);

	assert_ok(writer, error);
	return writer;
}

static inline op_run_reader *read_first_run(void)
{
	op_run_reader *reader = op_run_reader_new(session, FIRST_RUN, &error);

	assert_ok(reader, error);
	return reader;
}

static inline void assert_refused(bool succeeded, int code, const char *part)
{
	ck_assert(!succeeded);
	ck_assert_int_eq(error->code, code);
	assert_contains(error->message, part);
	g_clear_error(&error);
}
