// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/perf.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_SKID 2

void op_perf_attr_init(struct perf_event_attr *attr, const struct op_event *event)
{
	*attr = (struct perf_event_attr){ .size = sizeof(*attr), .disabled = 1 };

	if (event->kind == OP_EVENT_WATCH) {
		attr->type = PERF_TYPE_BREAKPOINT;
		attr->bp_type = HW_BREAKPOINT_W;
		attr->bp_addr = event->watch.address;
		attr->bp_len = event->watch.length ?: HW_BREAKPOINT_LEN_8;
	} else {
		attr->type = event->type;
		attr->config = event->config;
		attr->config1 = event->config1;
		attr->config2 = event->config2;
	}

	/* The kernel refuses precision to an event that only counts. */
	if (event->precise) {
		attr->precise_ip = NO_SKID;
		attr->sample_period = event->count;
	}

	/* A PMU that cannot tell modes apart refuses every exclude bit. */
	if (event->kind != OP_EVENT_DEVICE) {
		attr->exclude_user = !event->user;
		attr->exclude_kernel = !event->kernel;
		attr->exclude_hv = !event->kernel;
	}
}

struct op_event op_perf_leader_of(const struct op_event *event)
{
	return (struct op_event){ .name = "slots",
				  .kind = event->kind,
				  .type = event->type,
				  .config = event->leader_config };
}

struct perf_event_attr op_perf_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
	};
}

int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

int op_perf_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu, int group_fd)
{
	return (int)syscall(SYS_perf_event_open, attr, cgroup_fd, cpu, group_fd,
			    PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
}

/* Leaves errno if not. */
static bool may_count_self(bool kernel)
{
	const struct op_event dummy = {
		.kind = OP_EVENT_SOFTWARE,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.kernel = kernel,
		.user = true,
	};
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, &dummy);
	op_autoclose int fd = op_perf_open(&attr, 0, -1, -1);

	return fd >= 0;
}

bool op_perf_may_count_kernel(void)
{
	return may_count_self(true);
}

char *op_perf_paranoid(void)
{
	return op_read_text("/proc/sys/kernel/perf_event_paranoid") ?: g_strdup("unreadable");
}

/* The paranoia checks answer EACCES, so EPERM for the most harmless event comes from elsewhere. */
static bool blocked_by_seccomp(void)
{
	return prctl(PR_GET_SECCOMP) > 0 && !may_count_self(false) && errno == EPERM;
}

static char *explain_refusal(const struct perf_event_attr *attr, pid_t pid)
{
	g_autofree char *paranoid = op_perf_paranoid();
	int needed = pid == -1 ? 0 : attr->exclude_kernel ? 2 : 1;

	if (blocked_by_seccomp())
		return g_strdup_printf(
			"a seccomp filter blocks perf_event_open (perf_event_paranoid is %s); "
			"start the container with --cap-add=PERFMON or a profile that allows it",
			paranoid);
	if (strtol(paranoid, NULL, 10) > needed && (pid == -1 || !op_perf_may_count_kernel()))
		return g_strdup_printf("perf_event_paranoid is %s and %s needs %d or less; run as "
				       "root or use 'sysctl kernel.perf_event_paranoid=%d'",
				       paranoid,
				       pid == -1	      ? "counting every process"
				       : attr->exclude_kernel ? "counting"
							      : "counting kernel mode",
				       needed, needed);
	if (pid > 0)
		return g_strdup_printf("no permission to trace process %d (perf_event_paranoid is "
				       "%s); run as its owner or as root",
				       pid, paranoid);
	return g_strdup_printf("permission denied (perf_event_paranoid is %s); run as root with "
			       "CAP_PERFMON, and check SELinux, AppArmor and kernel lockdown",
			       paranoid);
}

static char *explain_descriptors(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return g_strdup_printf("all %llu file descriptors are in use; raise 'ulimit -n' or measure "
			       "fewer events",
			       (unsigned long long)limit.rlim_cur);
}

static const char *explain_unsupported(const struct perf_event_attr *attr, int cause)
{
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return "this machine offers no such watchpoint; choose another event from "
		       "'opcontrol --list-events'";
	if (cause == EOPNOTSUPP && attr->sample_period)
		return "this machine cannot sample it in these modes; choose another event, such "
		       "as cpu-clock";
	return "this machine has no counter for it (virtual machines often have no PMU); use "
	       "cpu-clock or another event from 'opcontrol --list-events'";
}

static const char *explain_invalid(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return "the kernel rejects the address; watch one that is aligned to its length, "
		       "and count kernel mode if it is the kernel's";
	return "the kernel rejects its settings; check the count, unit mask and modes against "
	       "'opcontrol --list-events'";
}

static char *explain(int cause, const struct perf_event_attr *attr, pid_t pid)
{
	switch (cause) {
	case EACCES:
	case EPERM:
		return explain_refusal(attr, pid);
	case EMFILE:
		return explain_descriptors();
	case ENOSPC:
		return g_strdup(
			attr->type == PERF_TYPE_BREAKPOINT
				? "no debug register is free; stop the debugger or profiler "
				  "that holds them"
				: "no counter is free; stop the profiler that holds them");
	case EBUSY:
		return g_strdup("another program has the PMU to itself; stop it and try again");
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return g_strdup(explain_unsupported(attr, cause));
	case EINVAL:
		return g_strdup(explain_invalid(attr));
	case ENOSYS:
		return g_strdup(
			"perf_event_open does not exist here; use a kernel built with "
			"CONFIG_PERF_EVENTS, outside any sandbox or emulator that hides it");
	case ESRCH:
		return g_strdup_printf("process %d does not exist or has ended; check the pid",
				       pid);
	default:
		return g_strdup_printf("%s; the kernel log may say why", g_strerror(cause));
	}
}

static enum op_error_code classify(int cause)
{
	switch (cause) {
	case EACCES:
	case EPERM:
		return OP_ERROR_PERMISSION;
	case ENOSPC:
	case EBUSY:
		return OP_ERROR_BUSY;
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
	case ENOSYS:
		return OP_ERROR_UNSUPPORTED;
	case EINVAL:
	case ESRCH:
		return OP_ERROR_INPUT;
	default:
		return OP_ERROR_SYSTEM;
	}
}

bool op_perf_fail(GError **error, const char *what, const struct perf_event_attr *attr, pid_t pid)
{
	int cause = errno;
	g_autofree char *name = op_printable(what);
	g_autofree char *explanation = explain(cause, attr, pid);

	errno = cause;
	return op_fail(error, classify(cause), "cannot count %s: %s", name, explanation);
}

bool op_perf_check_access(GError **error)
{
	const struct perf_event_attr user_only = { .exclude_kernel = 1 };

	return may_count_self(false) || op_perf_fail(error, "any event", &user_only, 0);
}

uint64_t op_perf_max_sample_rate(void)
{
	g_autofree char *text = op_read_text("/proc/sys/kernel/perf_event_max_sample_rate");
	uint64_t rate;

	return text && op_parse_u64(text, &rate) ? rate : 0;
}
