// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/doze.h"

#include "libop/events/perf.h"
#include "opcontrol/engine/perf/group.h"
#include "opcontrol/engine/ring.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The queue holds back all other CPUs' records for this long. */
#define DOZE_MS 100

#define LOOK_INTERVAL_NS (100 * OP_NS_PER_MS) /* at a CPU that was busy */
#define IDLE_SLEEPS 4			      /* in a row, before the first doze */
#define DOZES_PER_LOOK 10		      /* a doze is blind to interrupts */
#define MAX_SWITCHES 8			      /* in an idle sleep: kernel workers come and go */

struct doze {
	int bell, interruption;
	struct perf_ring ring;
	bool armed;
	unsigned int nr_samples;
	uint32_t first_tid, last_tid; /* of those who left the CPU; 0 is the idle task */
	uint64_t next_look;
	unsigned int idle_sleeps, dozes_left;
};

struct bell_record {
	struct perf_event_header header;
	uint32_t pid, tid;
};

struct doze *doze_new(int cpu)
{
	struct doze *self = g_new0(struct doze, 1);
	struct perf_event_attr attr = op_perf_dummy_attr();

	attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	attr.exclude_kernel = false;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID;
	attr.wakeup_events = 1;
	self->bell = op_perf_open(&attr, -1, cpu, -1);
	self->interruption = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	self->ring.size = getpagesize();
	if (self->bell < 0 || self->interruption < 0 ||
	    !perf_ring_attach(&self->ring, self->bell, NULL))
		g_clear_pointer(&self, doze_free);
	return self;
}

void doze_free(struct doze *self)
{
	perf_ring_close(&self->ring);
	op_close(&self->bell);
	op_close(&self->interruption);
	g_free(self);
}

/* Setting the period begins it anew, and a poll forgets the last ring. */
static void arm(struct doze *self, uint64_t period)
{
	ioctl(self->bell, PERF_EVENT_IOC_PERIOD, &period);
	poll(&(struct pollfd){ .fd = self->bell, .events = POLLIN }, 1, 0);
	ioctl(self->bell, PERF_EVENT_IOC_ENABLE, 0);
	self->armed = true;
}

static void read_bell(void *context, const struct perf_event_header *header)
{
	struct doze *self = context;

	if (header->type != PERF_RECORD_SAMPLE)
		return;
	self->last_tid = ((const struct bell_record *)(const void *)header)->tid;
	if (!self->nr_samples++)
		self->first_tid = self->last_tid;
}

/* Returns whether there was a sample. */
static bool disarm(struct doze *self)
{
	ioctl(self->bell, PERF_EVENT_IOC_DISABLE, 0);
	self->armed = false;
	self->nr_samples = 0;
	perf_ring_drain(&self->ring, read_bell, self);
	return self->nr_samples;
}

void doze_watch(struct doze *self)
{
	if (op_now() >= self->next_look)
		arm(self, 1);
}

void doze_learn(struct doze *self, bool stirred)
{
	if (!self->armed)
		return;
	if (!disarm(self) || self->last_tid || self->nr_samples > MAX_SWITCHES || stirred) {
		self->idle_sleeps = 0;
		self->next_look = op_now() + LOOK_INTERVAL_NS;
	} else if (++self->idle_sleeps >= IDLE_SLEEPS) {
		self->dozes_left = DOZES_PER_LOOK;
	}
}

bool doze_is_due(const struct doze *self)
{
	return self->dozes_left;
}

bool doze_sleep(struct doze *self)
{
	struct pollfd fds[] = { { .fd = self->bell, .events = POLLIN },
				{ .fd = self->interruption, .events = POLLIN } };
	eventfd_t unused;

	arm(self, 2);

	uint64_t until = op_now() + DOZE_MS * OP_NS_PER_MS;

	poll(fds, G_N_ELEMENTS(fds), DOZE_MS);
	/* Whoever woke us is still to run, with the clocks on. */
	self->dozes_left = op_now() >= until ? self->dozes_left - 1 : 0;
	if (fds[1].revents)
		eventfd_read(self->interruption, &unused);
	return disarm(self) && !self->first_tid;
}

void doze_interrupt(struct doze *self)
{
	eventfd_write(self->interruption, 1);
}
