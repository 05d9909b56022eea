// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/sandbox.h"
#include "libop/base/util.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SPARE_FD 100

static GVariant *obey(GVariant *request, const int *fds, unsigned int nr_fds, GError **error)
{
	const char *order = g_variant_get_string(request, NULL);

	if (!strcmp(order, "die"))
		raise(SIGKILL);
	if (!strcmp(order, "hang"))
		pause();
	if (!strcmp(order, "fail")) {
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "two\nlines");
		return NULL;
	}
	if (!strcmp(order, "babble"))
		return g_variant_new_string("babble");
	raise(SIGINT);
	return g_variant_new("(bbb)", fcntl(SPARE_FD, F_GETFD) < 0,
			     prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1, geteuid() != 0);
}

static GVariant *call(op_sandbox *sandbox, const char *order, GError **error)
{
	return op_sandbox_call(sandbox, g_variant_new_string(order), NULL, 0, "(bbb)", error);
}

static void expect_confined_child(op_sandbox *sandbox)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GVariant) answer = call(sandbox, "report", &error);

	assert_ok(answer, error);

	g_autofree char *text = g_variant_print(answer, false);

	ck_assert_str_eq(text, "(true, true, true)");
}

static const struct {
	const char *order, *message;
} failures[] = {
	{ "die", "died" },
	{ "hang", "took too long" },
	{ "fail", "two\\x0alines" },
	{ "babble", "senseless" },
};

START_TEST(a_failure_costs_one_call)
{
	op_autoclose int spare = dup2(STDERR_FILENO, SPARE_FD);
	op_sandbox *sandbox = op_sandbox_new(obey, 1500, NULL);
	g_autoptr(GError) error = NULL;

	ck_assert_int_eq(spare, SPARE_FD);
	expect_confined_child(sandbox);
	ck_assert_ptr_null(call(sandbox, failures[_i].order, &error));
	assert_contains(error->message, failures[_i].message);
	expect_confined_child(sandbox);
	op_sandbox_free(sandbox);
}

static GVariant *echo(GVariant *request, const int *fds, unsigned int nr_fds, GError **error)
{
	return g_variant_new("(u@ay)", nr_fds, request);
}

/* The second is far more than a socket holds, so it goes in pieces both ways. */
START_TEST(messages_of_any_size_keep_their_files)
{
	op_sandbox *sandbox = op_sandbox_new(echo, 60000, NULL);
	int fds[OP_SANDBOX_MAX_FILES];

	for (int i = 0; i < OP_SANDBOX_MAX_FILES; i++)
		fds[i] = STDERR_FILENO;
	for (unsigned int round = 0; round < 3; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		unsigned int nr_fds = round * OP_SANDBOX_MAX_FILES / 2, nr_received;
		const char *echoed;

		while (round == 1 && text->len < 4 << 20)
			g_string_append_printf(text, "%zu", text->len);

		g_autoptr(GVariant) answer = op_sandbox_call(
			sandbox, g_variant_new_bytestring(text->str), fds, nr_fds, "(uay)", NULL);

		ck_assert_ptr_nonnull(answer);
		g_variant_get(answer, "(u^&ay)", &nr_received, &echoed);
		ck_assert(nr_received == nr_fds && g_str_equal(echoed, text->str));
	}
	op_sandbox_free(sandbox);
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, messages_of_any_size_keep_their_files);
	tcase_add_loop_test(tests, a_failure_costs_one_call, 0, G_N_ELEMENTS(failures));
}
