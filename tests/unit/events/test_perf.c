// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/perf.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/hw_breakpoint.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

START_TEST(modes_become_exclude_bits_except_on_devices)
{
	struct op_event event = { .kind = OP_EVENT_HARDWARE, .user = true };
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, &event);
	ck_assert(attr.disabled && attr.exclude_kernel && attr.exclude_hv && !attr.exclude_user);

	event = (struct op_event){ .kind = OP_EVENT_HARDWARE, .kernel = true };
	op_perf_attr_init(&attr, &event);
	ck_assert(!attr.exclude_kernel && !attr.exclude_hv && attr.exclude_user);

	event = (struct op_event){ .kind = OP_EVENT_DEVICE };
	op_perf_attr_init(&attr, &event);
	ck_assert(!attr.exclude_kernel && !attr.exclude_hv && !attr.exclude_user);
}
END_TEST

START_TEST(watchpoints_watch_writes)
{
	struct op_event event = { .kind = OP_EVENT_WATCH, .watch.address = 0x1000 };
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, &event);
	ck_assert(attr.type == PERF_TYPE_BREAKPOINT && attr.bp_type == HW_BREAKPOINT_W);
	ck_assert(attr.bp_addr == 0x1000 && attr.bp_len == 8);

	event.watch.length = 2;
	op_perf_attr_init(&attr, &event);
	ck_assert_uint_eq(attr.bp_len, 2);
}
END_TEST

static const struct {
	int cause;
	enum op_error_code code;
	const char *words;
} failures[] = {
	{ EACCES, OP_ERROR_PERMISSION, "perf_event_paranoid is " },
	{ EPERM, OP_ERROR_PERMISSION, "perf_event_paranoid is " },
	{ EMFILE, OP_ERROR_SYSTEM, "ulimit -n" },
	{ ENOSPC, OP_ERROR_BUSY, "no counter is free" },
	{ ENOENT, OP_ERROR_UNSUPPORTED, "cpu-clock" },
	{ ENODEV, OP_ERROR_UNSUPPORTED, "cpu-clock" },
	{ EOPNOTSUPP, OP_ERROR_UNSUPPORTED, "cpu-clock" },
	{ ENOSYS, OP_ERROR_UNSUPPORTED, "CONFIG_PERF_EVENTS" },
	{ ESRCH, OP_ERROR_INPUT, "process 42" },
};

START_TEST(failures_have_a_cause_and_a_remedy_on_one_line)
{
	const struct perf_event_attr attr = { 0 };
	g_autoptr(GError) error = NULL;

	errno = failures[_i].cause;
	ck_assert(!op_perf_fail(&error, "two\nlines", &attr, 42));
	ck_assert_int_eq(error->code, failures[_i].code);
	assert_contains(error->message, failures[_i].words);
	assert_contains(error->message, "; ");
	ck_assert_ptr_null(strchr(error->message, '\n'));
}
END_TEST

START_TEST(a_seccomp_filter_is_named_as_the_cause)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { G_N_ELEMENTS(filter), filter };
	g_autoptr(GError) error = NULL;

	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL), 0);
	ck_assert_int_eq(prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &program), 0);
	ck_assert(!op_perf_check_access(&error));
	assert_contains(error->message, "seccomp");
}
END_TEST

/* Only a kernel that has filters gets as far as reading the program. */
static bool has_seccomp_filters(void)
{
	return prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, NULL) < 0 &&
	       errno == EFAULT;
}

void add_tests(TCase *tests)
{
	tcase_add_test(tests, modes_become_exclude_bits_except_on_devices);
	tcase_add_test(tests, watchpoints_watch_writes);
	if (has_seccomp_filters())
		tcase_add_test(tests, a_seccomp_filter_is_named_as_the_cause);
	tcase_add_loop_test(tests, failures_have_a_cause_and_a_remedy_on_one_line, 0,
			    G_N_ELEMENTS(failures));
}
