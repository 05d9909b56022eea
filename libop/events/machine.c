// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/machine.h"

#include "libop/base/affinity.h"
#include "libop/events/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Several turns of the kernel's own rotation, in case it shares the counters with someone else. */
#define PATIENCE_NS (30 * OP_NS_PER_MS)

/* Each takes a cycle, an instruction and a branch at least. */
#define CHECK_LOOPS 100000

struct reading {
	uint64_t count, enabled, running;
};

static bool move_to(const GArray *cpus, struct op_affinity *previous)
{
	struct op_affinity wanted = { 0 };

	for (unsigned int i = 0; i < cpus->len; i++)
		op_affinity_add(&wanted, g_array_index(cpus, unsigned int, i));
	return op_affinity_get(previous) && op_affinity_set(&wanted);
}

static int open_member(const struct op_event *event, int cpu, int leader)
{
	static uint64_t never_written __attribute__((aligned(8)));
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, event);
	attr.disabled = leader < 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* The event's own address means something only in the target. */
	if (event->kind == OP_EVENT_WATCH)
		attr.bp_addr = (uintptr_t)&never_written;
	return op_perf_open(&attr, cpu < 0 ? 0 : -1, cpu, leader);
}

/* Enabling schedules a group at once if it fits, so only the @patient wait for a later turn. */
static enum op_trial run_group(int leader, bool patient)
{
	uint64_t deadline = op_now() + PATIENCE_NS;
	struct reading reading;

	if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return OP_TRIAL_REFUSED;
	do {
		if (read(leader, &reading, sizeof(reading)) != sizeof(reading))
			return OP_TRIAL_STARVED;
		if (reading.running)
			return OP_TRIAL_RAN;
	} while ((patient || !reading.enabled) && op_now() < deadline);
	return OP_TRIAL_STARVED;
}

/* A hypervisor may let a counter run without counting. One that loses its turn proves nothing. */
static bool misses_a_loop(int fd)
{
	struct reading before, after;

	if (read(fd, &before, sizeof(before)) != sizeof(before))
		return false;
	for (unsigned int i = 0; i < CHECK_LOOPS; i++)
		__asm__ volatile("" : "+r"(i));
	return read(fd, &after, sizeof(after)) == sizeof(after) &&
	       after.running - before.running == after.enabled - before.enabled &&
	       after.count - before.count < CHECK_LOOPS / 64;
}

/* Counts on @cpu, or on ourselves if that is -1. */
static enum op_trial try_group(const struct op_event *const *events, unsigned int nr_events,
			       int cpu)
{
	enum op_trial outcome = OP_TRIAL_REFUSED;
	struct op_event leader = op_perf_leader_of(events[0]);
	int fds[OP_MAX_TRIAL_EVENTS + 1] = { -1 };
	unsigned int opened, extra = events[0]->leader_config != 0;

	for (opened = 0; opened < extra + nr_events; opened++) {
		fds[opened] =
			open_member(opened < extra ? &leader : events[opened - extra], cpu, fds[0]);
		if (fds[opened] < 0)
			break;
	}
	if (opened == extra + nr_events)
		outcome = run_group(fds[0], nr_events == 1);
	if (outcome == OP_TRIAL_RAN && nr_events == 1 && events[0]->user &&
	    op_event_is_relentless(events[0]) && misses_a_loop(fds[0]))
		outcome = OP_TRIAL_DEAD;
	while (opened)
		op_close(&fds[--opened]);
	return outcome;
}

static enum op_trial try_here(const struct op_machine *machine,
			      const struct op_event *const *events, unsigned int nr_events)
{
	g_autoptr(GArray) cpus = events[0]->cpus ? op_parse_cpu_list(events[0]->cpus) : NULL;
	struct op_affinity previous;

	if (cpus && cpus->len && events[0]->kind == OP_EVENT_DEVICE)
		return try_group(events, nr_events, (int)g_array_index(cpus, unsigned int, 0));

	bool moved = cpus && move_to(cpus, &previous);
	enum op_trial outcome = try_group(events, nr_events, -1);
	int cause = errno;

	if (moved)
		op_affinity_set(&previous);
	errno = cause;
	/* On cores that we may not use nothing of ours runs; that the kernel took it has to do. */
	if (cpus && !moved && outcome == OP_TRIAL_STARVED)
		return OP_TRIAL_RAN;
	return outcome;
}

struct op_machine op_this_machine(void)
{
	g_autofree char *watchdog = op_read_text("/proc/sys/kernel/nmi_watchdog");

	return (struct op_machine){
		.trial = try_here,
		.may_count_kernel = op_perf_may_count_kernel(),
		.nmi_watchdog = g_strcmp0(watchdog, "1") == 0,
	};
}
