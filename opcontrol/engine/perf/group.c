// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/group.h"

#include "libop/events/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define READ_ATTEMPTS 50
#define RETRY_US 20

#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which older headers lack */

struct group_record {
	uint64_t length, enabled_ns, running_ns;
	uint64_t words[2 * MAX_GROUP_LENGTH]; /* each member's count, and perhaps its losses */
};

static void *probe_read_format(void *unused)
{
	struct perf_event_attr attr = op_perf_dummy_attr();

	attr.read_format = FORMAT_LOST;

	op_autoclose int fd = op_perf_open(&attr, 0, -1, -1);

	return GUINT_TO_POINTER(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				PERF_FORMAT_TOTAL_TIME_RUNNING | (fd < 0 ? 0 : FORMAT_LOST));
}

uint64_t perf_group_read_format(void)
{
	static GOnce once = G_ONCE_INIT;

	return GPOINTER_TO_UINT(g_once(&once, probe_read_format, NULL));
}

int perf_group_leader(const struct perf_group *group)
{
	return group->length ? group->fds[0] : -1;
}

void perf_group_add(struct perf_group *group, int fd, int event)
{
	group->fds[group->length] = fd;
	group->events[group->length++] = event;
}

/* The leader goes last, or the members would each begin to count by themselves. */
void perf_group_close(struct perf_group *group)
{
	while (group->length)
		close(group->fds[--group->length]);
}

void perf_group_switch_member(const struct perf_group *group, unsigned int member, bool on)
{
	ioctl(group->fds[member], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void perf_group_switch(const struct perf_group *group, bool on)
{
	if (group->length)
		perf_group_switch_member(group, 0, on);
}

/* The kernel answers ECHILD while a task that forks or exits holds only part of the group. */
static bool read_record(int fd, struct group_record *record)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		ssize_t size = read(fd, record, sizeof(*record));

		if (size >= 0 || errno != ECHILD)
			return size > 0;
		g_usleep(RETRY_US);
	}
	return false;
}

/* A value dips while an exiting task's part is on its way to the parent's event. */
static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t increase = now > *last ? now - *last : 0;

	*last += increase;
	return increase;
}

bool perf_group_fetch(const struct perf_group *group, struct group_values *now)
{
	struct group_record record;

	if (!group->length || !read_record(group->fds[0], &record))
		return false;

	bool has_losses = perf_group_read_format() & FORMAT_LOST;
	size_t stride = 1 + has_losses;

	now->enabled_ns = record.enabled_ns;
	now->running_ns = record.running_ns;
	for (size_t i = 0; i < group->length; i++) {
		now->counts[i] = record.words[i * stride];
		now->lost[i] = has_losses ? record.words[i * stride + 1] : 0;
	}
	return true;
}

void perf_group_advance(struct perf_group *group, const struct group_values *now,
			struct group_values *increase)
{
	increase->enabled_ns = advance(&group->last.enabled_ns, now->enabled_ns);
	increase->running_ns = advance(&group->last.running_ns, now->running_ns);
	for (unsigned int i = 0; i < group->length; i++) {
		increase->counts[i] = advance(&group->last.counts[i], now->counts[i]);
		increase->lost[i] = advance(&group->last.lost[i], now->lost[i]);
	}
}

/* What a failed read misses comes with the next one, counts and times together. */
void perf_group_read(struct perf_group *group, struct group_values *increase)
{
	struct group_values now;

	*increase = (struct group_values){ 0 };
	if (perf_group_fetch(group, &now))
		perf_group_advance(group, &now, increase);
}
