// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/sync.h"

#include <errno.h>

#define BURST 8
#define BURST_GAP_US 400
#define INTERVAL_US 100000
#define RETRY_US 4000
#define SLACK_NS (10 * OP_NS_PER_US)

struct sending {
	uint64_t value, start, ns;
};

static const char *remedy(const struct opmark_adapter *adapter, int failure)
{
	if (failure == EPERM || failure == EACCES)
		return "run as root, or use --marks=memory";
	if (adapter->kind != OPMARK_ADAPTER_BUS)
		return "ports need an x86 machine and a kernel with ioperm(); use a bus or memory";
	if (failure == ENOENT)
		return "name a device's window, such as /dev/uio0 or a PCI resource file";
	return "check that it can be mapped, and has 256 bytes at that offset";
}

bool mark_sync_open(struct mark_sync *self, const char *text, GError **error)
{
	const char *problem = opmark_adapter_parse(&self->adapter, text);
	int failure = problem ? 0 : opmark_adapter_open(&self->adapter);

	if (problem)
		return op_fail(error, OP_ERROR_INPUT, "bad --marks '%s': %s", text, problem);
	return !failure || op_fail(error, OP_ERROR_SYSTEM, "cannot open --marks=%s: %s; %s", text,
				   g_strerror(failure), remedy(&self->adapter, failure));
}

void mark_sync_close(struct mark_sync *self)
{
	opmark_adapter_close(&self->adapter);
}

/* Uneven gaps tell one mark from another even where the adapter carries few bits. */
static uint64_t jitter(int us)
{
	return g_random_int_range(us / 2, us + us / 2);
}

static struct sending send_one(struct mark_sync *self)
{
	struct sending sending = { .value = self->value++ & OPMARK_EVENT_MASK, .start = op_now() };
	bool sent = opmark_adapter_send(&self->adapter, OPMARK_KIND_SYNC, 0, sending.value);

	/* Or the store might still be on its way when the clock is read. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	sending.ns = sent ? op_now() - sending.start : UINT64_MAX;
	self->quickest_ns = MIN(self->quickest_ns, sending.ns);
	return sending;
}

/* One that took much longer than the quickest was interrupted, before or after it went out. */
static bool add_if_prompt(const struct mark_sync *self, struct sending sending,
			  struct mark_inbox *inbox)
{
	if (sending.ns == UINT64_MAX || sending.ns > 3 * self->quickest_ns + SLACK_NS)
		return false;
	mark_inbox_add(inbox, &(struct op_mark){ .time = sending.start + sending.ns / 2,
						 .value = sending.value,
						 .kind = OP_MARK_SYNC });
	return true;
}

static void send_burst(struct mark_sync *self, struct mark_inbox *inbox)
{
	struct sending burst[BURST];

	self->quickest_ns = UINT64_MAX;
	for (int i = 0; i < BURST; i++) {
		g_usleep(jitter(BURST_GAP_US));
		burst[i] = send_one(self);
	}
	for (int i = 0; i < BURST; i++)
		add_if_prompt(self, burst[i], inbox);
}

void mark_sync_begin_run(struct mark_sync *self, struct mark_inbox *inbox)
{
	self->value = (uint64_t)g_random_int() << 32 | g_random_int();
	send_burst(self, inbox);
	self->due = op_now() + jitter(INTERVAL_US) * OP_NS_PER_US;
}

void mark_sync_end_run(struct mark_sync *self, struct mark_inbox *inbox)
{
	send_burst(self, inbox);
}

uint64_t mark_sync_tick(struct mark_sync *self, struct mark_inbox *inbox)
{
	if (op_now() < self->due)
		return self->due;

	bool added = add_if_prompt(self, send_one(self), inbox);

	/* The adapter may have become slower for good. */
	if (!added && self->quickest_ns != UINT64_MAX)
		self->quickest_ns += self->quickest_ns / 4;
	self->due = op_now() + jitter(added ? INTERVAL_US : RETRY_US) * OP_NS_PER_US;
	return self->due;
}
